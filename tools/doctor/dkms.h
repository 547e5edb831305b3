/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds out for which kernels DKMS has built and installed the module. */
#ifndef ZIBS_DOCTOR_DKMS_H
#define ZIBS_DOCTOR_DKMS_H

#include "doctor/checks.h"

/* Whether modprobe would find the module under that kernel, whoever put it there. */
bool module_is_installed(const struct host *host, const char *release);

/* Says why the running kernel has no module. False if DKMS does not have the source. */
bool dkms_explain(const struct host *host, struct diagnosis *diagnosis);

/* For a machine whose DKMS does not have the source. */
void dkms_advise_installing(const struct host *host, struct diagnosis *diagnosis);

/* The certificate of the key with which DKMS signs, for g_free(). */
char *dkms_certificate(const struct host *host);

#endif
