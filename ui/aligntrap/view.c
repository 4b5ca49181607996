/* A survey as text and as JSON. */
#include <sys/wait.h>

#include "alignment/causes.h"
#include "alignment/disassemble.h"
#include "common/base/child.h"
#include "ui/aligntrap/commands.h"

enum {
	SHOWN_FRAMES = 12,
	SHOWN_GAPS = 8,
	SIGNAL_STATUS = 128,
};

static void put_headline(struct gt_page *page, const struct gt_survey *survey)
{
	unsigned count = survey->sites->len;
	bool is_log = g_strcmp0(survey->method, "log") == 0;
	if (!survey->method)
		gt_page_put(page, GT_YELLOW, "Nothing was checked.");
	else if (count == 1 && ((const struct gt_site *)survey->sites->pdata[0])->is_wild_jump)
		gt_page_put(page, GT_RED,
			    "The bus error comes from a corrupt pointer to code, and not from "
			    "unaligned data.");
	else if (count)
		gt_page_put(page, GT_RED, "%u instruction%s made unaligned accesses.", count,
			    count == 1 ? "" : "s");
	else
		gt_page_put(page, survey->gaps->len ? GT_YELLOW : GT_GREEN, "%s%s.",
			    is_log ? "The log shows no alignment trap"
				   : "No unaligned access was seen",
			    survey->gaps->len ? ", but the evidence is incomplete" : "");
	if (survey->wait_status != GT_ABSENT) {
		g_autofree char *end = gt_child_describe_status(survey->wait_status);
		gt_page_put(page, GT_PLAIN, " The program %s.", end);
	}
	gt_page_end_line(page);
}

static void put_stack(struct gt_page *page, const struct gt_site *site)
{
	for (unsigned i = 1; i < MIN(site->stack->len, SHOWN_FRAMES); i++) {
		const struct gt_place *place = site->stack->pdata[i];
		g_autofree char *text = gt_place_text(place);
		gt_page_line(page, GT_DIM, "      %sfrom %s", place->inferred ? "probably " : "",
			     text);
	}
	if (site->stack->len > SHOWN_FRAMES)
		gt_page_line(page, GT_DIM, "      (more frames are in --json)");
	else if (site->stack_is_cut)
		gt_page_line(page, GT_DIM,
			     "      (the stack is cut here; build with -funwind-tables)");
}

void gt_view_survey(struct gt_page *page, const struct gt_survey *survey)
{
	put_headline(page, survey);
	for (unsigned i = 0; i < survey->findings->len; i++) {
		const struct gt_finding *finding = survey->findings->pdata[i];
		gt_page_end_line(page);
		gt_report_summary(page, "", finding);
		put_stack(page, survey->sites->pdata[i]);
		gt_each(char, sentence, finding->evidence)
			gt_page_line(page, GT_PLAIN, "    %s", sentence);
		gt_report_own_advice(page, "    ", finding->advice);
		gt_page_end_line(page);
	}
	gt_report_gaps(page, survey->gaps, SHOWN_GAPS);
}

static json_t *put_place(json_t *object, const struct gt_place *place)
{
	gt_json_put(object, "module", gt_json_text(place->module));
	gt_json_put(object, "offset", gt_json_hex(place->offset));
	gt_json_put(object, "function", gt_json_text(place->function));
	gt_json_put(object, "file", gt_json_text(place->file));
	gt_json_put(object, "line", place->line ? json_integer(place->line) : NULL);
	gt_json_put(object, "inferred", place->inferred ? json_true() : NULL);
	return object;
}

static json_t *code_json(const struct gt_site *site)
{
	json_t *object = json_object();
	if (site->instruction.opcode) {
		g_autofree char *opcode = gt_instruction_opcode(&site->instruction);
		g_autofree char *text = gt_instruction_text(&site->instruction);
		gt_json_put(object, "opcode", json_string(opcode));
		gt_json_put(object, "instruction", json_string(text));
		gt_json_put(object, "instruction_set",
			    json_string(gt_instruction_set_name(&site->instruction)));
	}
	gt_json_put(object, "instruction", gt_json_text(site->assembly));
	gt_json_put(object, "in_kernel", site->is_in_kernel ? json_true() : NULL);
	gt_json_put(object, "pc", gt_json_hex(site->pc));
	gt_json_put(object, "pid", gt_json_number(site->pid));
	gt_json_put(object, "process", gt_json_text(site->process));
	if (!gt_site_place(site))
		return object;
	json_t *stack = json_array();
	gt_each(struct gt_place, place, site->stack)
		json_array_append_new(stack, put_place(json_object(), place));
	gt_json_put(put_place(object, gt_site_place(site)), "stack", stack);
	gt_json_put(object, "stack_cut", json_boolean(site->stack_is_cut));
	return object;
}

static json_t *region_json(const struct gt_site *site)
{
	static const char *const kinds[] = { NULL, "stack", "heap", "symbol", "file" };
	if (site->region == GT_REGION_UNKNOWN)
		return NULL;
	return json_pack("{ss so* so* sb}", "kind", kinds[site->region], "name",
			 gt_json_text(site->region_name), "offset",
			 site->region_name ? json_integer((json_int_t)site->region_offset) : NULL,
			 "inferred", site->region_is_guess);
}

static json_t *site_json(const struct gt_site *site)
{
	static const char *const outcomes[] = { "logged", "emulated", "rewritten", "handled",
						"signalled" };
	const struct gt_instruction *instruction = &site->instruction;
	json_t *object = code_json(site);
	if (site->knows_direction)
		gt_json_put(object, "access", json_string(instruction->writes ? "write" : "read"));
	gt_json_put(object, "address", gt_json_hex(site->address));
	gt_json_put(object, "region", region_json(site));
	if (instruction->form != GT_FORM_UNKNOWN) {
		gt_json_put(object, "required", json_integer(instruction->required));
		gt_json_put(object, "kernel_can_fix",
			    json_boolean(gt_instruction_is_fixable_by_kernel(instruction)));
	}
	gt_json_put(object, "hits", json_integer(site->hits));
	gt_json_put(object, "outcome", json_string(outcomes[site->outcome]));
	return object;
}

json_t *gt_view_survey_json(const struct gt_survey *survey)
{
	bool is_log = g_strcmp0(survey->method, "log") == 0;
	json_t *report = gt_report_json(is_log ? "aligntrap-explain" : "aligntrap",
					survey->findings, survey->gaps);
	json_t *sites = json_array();
	gt_each(struct gt_site, site, survey->sites)
		json_array_append_new(sites, site_json(site));
	gt_json_put(report, "sites", sites);
	gt_json_put(report, "method", gt_json_text(survey->method));
	int status = survey->wait_status;
	if (status != GT_ABSENT)
		gt_json_put(report, "status",
			    json_integer(WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status)
							     : WEXITSTATUS(status)));
	gt_json_put(report, "timed_out", survey->timed_out ? json_true() : NULL);
	gt_json_put(report, "illegal_instruction",
		    survey->illegal ? code_json(survey->illegal) : NULL);
	return report;
}
