// SPDX-License-Identifier: GPL-2.0-or-later
/* The file around the data. Its policy lets only this script and this style run, and none load. */
#include <zibs.h>

#include "views/page/document.h"
#include "views/page/values.h"

#define SHA256_BYTES 32

/* The assembler finds @path among the compiler's include directories. */
#define EMBED(name, path)                                                  \
	extern const char name[]; /* NOLINT(bugprone-macro-parentheses) */ \
	__asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(page_script, "page.js");
EMBED(page_style, "views/page/page.css");

static char *digest_of(const char *text)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	guint8 digest[SHA256_BYTES];
	gsize size = sizeof(digest);

	g_checksum_update(checksum, (const guchar *)text, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

struct json_object *page_new(const char *kind, const char *title, const char *sources)
{
	g_autofree char *generator = g_strdup_printf(
		"Made by zibs %s from %s. This page loads nothing and sends nothing.",
		zibs_version(), sources);
	struct json_object *page = page_object(NULL, NULL);

	page_add(page, "kind", page_text(kind));
	page_add(page, "title", page_one_line(title));
	page_add(page, "generator", page_text(generator));
	page_array(page, "facts");
	return page;
}

void page_put_document(struct json_object *page, FILE *to)
{
	g_autofree char *script_digest = digest_of(page_script);
	g_autofree char *style_digest = digest_of(page_style);
	g_autofree char *json = page_serialise(page);

	fprintf(to,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'sha256-%s'; style-src 'sha256-%s'; img-src data:; base-uri 'none'; "
		"form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<title>zibs</title>\n<link rel=\"icon\" href=\"data:,\">\n"
		"<style>%s</style>\n<script type=\"module\">%s</script>\n</head>\n<body>\n"
		"<noscript>This profile needs JavaScript to be shown. It loads nothing.</noscript>\n"
		"<script type=\"application/json\" id=\"data\">%s</script>\n</body>\n</html>\n",
		script_digest, style_digest, page_style, page_script, json);
}
