/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a document of one sample's fields, with notes on why some may be wrong or missing. */
#ifndef ZIBS_DECODE_DOCUMENT_H
#define ZIBS_DECODE_DOCUMENT_H

#include <zibs.h>

#include "output/document.h"

void decode_document(struct doc *document, const struct zibs_sample *sample);

#endif
