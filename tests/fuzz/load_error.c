/* A pasted error from loading a library, and the symbol that it names. */
#include "common/base/paste.h"
#include "symbolcheck/causes/dlerror.h"
#include "symbolcheck/causes/names.h"
#include "tests/fuzz/fuzz.h"

static void spell(const char *symbol)
{
	struct gt_identifier owner;
	gt_name_stem(symbol, &owner);
	g_autofree char *readable = gt_name_readable(symbol), *neutral = gt_name_neutral(readable);
	g_assert(gt_name_head_length(readable) <= strlen(readable));
	g_free(gt_name_mark(readable, neutral, "[", "]"));
}

bool fuzz(struct input input)
{
	GError *error = NULL;
	g_autoptr(GString) text = gt_paste_read(input_as_file(input), &error);
	if (!accepted(text, &error))
		return false;
	g_autoptr(GPtrArray) findings = gt_findings_new();
	g_autofree char *symbol = gt_dlerror_symbol(text->str);
	g_free(gt_dlerror_plugin(text->str));
	gt_findings_add(findings, gt_dlerror_explain(text->str));
	if (symbol) {
		spell(symbol);
		gt_dlerror_rank_causes(symbol, findings);
	}
	return findings->len;
}
