#include <string.h>

#include "inspector/model/schema.h"
#include "inspector/model/writer.h"
#include "tests/unit/support.h"
#include "ui/graphtop/view/processes.h"
#include "ui/graphtop/view/stacks.h"
#include "ui/graphtop/view/why.h"

/* The first golden file is from a real hung cluster. The others are made up, to cover the rest. */
static const char *const golden_files[] = { "format-1.jsonl", "format-1.1.jsonl",
					    "format-1.2.jsonl", "format-1.3.jsonl",
					    "format-1.4.jsonl" };

TEST(threads_are_found_as_they_come_and_go)
{
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	struct gt_process *process = gt_snapshot_add_process(snapshot);
	for (int64_t tid = 1; tid <= 3; tid++) {
		assert_null(gt_process_thread(process, tid));
		gt_process_add_thread(process)->tid = tid;
		assert_ptr_equal(gt_process_thread(process, tid), process->threads->pdata[tid - 1]);
	}
	g_ptr_array_remove_index(process->threads, 0);
	gt_process_add_thread(process)->tid = 4;
	assert_null(gt_process_thread(process, 1));
	assert_ptr_equal(gt_process_thread(process, 2), process->threads->pdata[0]);
	assert_ptr_equal(gt_process_thread(process, 4), process->threads->pdata[2]);
}

TEST(the_golden_files_are_read_whole)
{
	for (size_t i = 0; i < G_N_ELEMENTS(golden_files); i++) {
		g_autofree char *golden = golden_text(golden_files[i]);
		// Another program may write the same records with spaces.
		g_autoptr(GString) spaced = g_string_new(golden);
		g_string_replace(spaced, "\n{", "\n{ ", 0);
		for (int is_spaced = 0; is_spaced < 2; is_spaced++) {
			g_autoptr(gt_snapshot) snapshot =
				read_snapshot(is_spaced ? spaced->str : golden, NULL);
			assert_non_null(snapshot);
			g_autofree char *written = gt_snapshot_write(snapshot);
			// The hello may name a later minor version.
			assert_string_equal(strchr(written, '\n'), strchr(golden, '\n'));
		}
	}
}

TEST(a_repeated_line_is_parsed_once)
{
	g_autoptr(GString) text =
		g_string_new("{\"type\":\"hello\",\"format\":\"graphtop\",\"major\":1}\n");
	for (int pid = 1; pid <= 2; pid++)
		g_string_append_printf(text,
				       "{\"type\":\"process\",\"host\":\"h\",\"pid\":%d}\n"
				       "{\"type\":\"member\",\"address\":\"caf\\u00e9:1\"}\n",
				       pid);
	g_string_append(text, "{\"type\":\"end\",\"records\":4}\n");
	g_autoptr(gt_snapshot) snapshot = read_snapshot(text->str, NULL);
	const struct gt_process *first = snapshot->processes->pdata[0],
				*second = snapshot->processes->pdata[1];
	assert_string_equal(((struct gt_member *)second->members->pdata[0])->address, "café:1");
	assert_ptr_equal(first->members->pdata[0], second->members->pdata[0]);
}

static json_t *records_in(const char *name)
{
	g_autofree char *text = golden_text(name);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	json_t *records = json_array();
	for (char **line = lines; **line; line++)
		json_array_append_new(records, json_loads(*line, 0, NULL));
	return records;
}

/* Returns the @p objects that have @p key, with the value @p word unless that is NULL. */
static json_t *having(const json_t *objects, const char *key, const char *word)
{
	json_t *found = json_array();
	for (size_t i = 0; i < json_array_size(objects); i++) {
		const json_t *value = json_object_get(json_array_get(objects, i), key);
		if (value && (!word || g_strcmp0(json_string_value(value), word) == 0))
			json_array_append(found, json_array_get(objects, i));
	}
	if (!json_array_size(found))
		fail_msg("no golden file has \"%s\": %s", key, word ? word : "");
	return found;
}

static void assert_covered(const struct gt_record *record, const json_t *objects,
			   const json_t *lines)
{
	for (const struct gt_field *field = record->fields; field->name; field++) {
		bool are_lines = field->type == GT_FIELD_CHILDREN;
		g_autoptr(json_t) found = are_lines ? having(lines, "type", field->record->type)
						    : having(objects, field->name, NULL);
		for (const char *const *word = field->choices; word && *word; word++)
			if (!field->is_rare || word != field->choices)
				json_decref(having(found, field->name, *word));
		g_autoptr(json_t) items = json_array();
		for (size_t i = 0; field->type == GT_FIELD_LIST && i < json_array_size(found); i++)
			json_array_extend(items,
					  json_object_get(json_array_get(found, i), field->name));
		if (field->record)
			assert_covered(field->record, are_lines ? found : items, lines);
	}
}

TEST(every_record_field_and_word_is_in_a_golden_file)
{
	g_autoptr(json_t) lines = json_array();
	for (size_t i = 0; i < G_N_ELEMENTS(golden_files); i++) {
		g_autoptr(json_t) records = records_in(golden_files[i]);
		json_array_extend(lines, records);
	}
	assert_covered(&gt_snapshot_record, NULL, lines);
}

TEST(what_a_later_minor_version_adds_is_skipped)
{
	g_autoptr(gt_snapshot) snapshot =
		make_snapshot("{'type':'process','host':'a','pid':7,'gpu':{'index':0}}\n"
			      "{'type':'tensor','steps':[1,2]}\n"
			      "{'type':'thread','tid':7,'wait':'io_uring'}\n");
	const struct gt_thread *thread =
		gt_process_thread(gt_snapshot_process(snapshot, NULL, 7), 7);
	assert_int_equal(thread->wait, GT_WAIT_UNKNOWN);
	assert_int_equal(thread->blocked_ns, GT_ABSENT);
}

TEST(a_bad_record_is_named_with_its_line)
{
	static const char *const cases[][2] = {
		{ "{\"type\":\"thread\",\"tid\":1}", "line 2: a thread comes before any process" },
		{ "{\"type\":\"process\",\"host\":\"a\"}",
		  "line 2: the process record has no \"pid\"" },
		{ "{\"type\":\"process\",\"host\":1,\"pid\":1}", "has a bad \"host\"" },
		{ "{\"type\":\"process\",\"host\":\"a\",\"pid\":9223372036854775807}",
		  "has a bad \"pid\"" },
		{ "{\"type\":\"end\",\"records\":3}", "saved with 3 records but has 0" },
		{ "{\"type\":\"hello\"}", "the one before is truncated" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;
		g_autofree char *text = g_strdup_printf(
			"{\"type\":\"hello\",\"format\":\"graphtop\",\"major\":1}\n%s\n",
			cases[i][0]);
		assert_null(read_snapshot(text, &error));
		if (!strstr(error->message, cases[i][1]))
			fail_msg("case %zu: %s", i, error->message);
	}
}

TEST(a_number_too_large_to_read_is_saved_as_the_largest)
{
	g_autoptr(gt_snapshot) snapshot = make_snapshot(
		"{'type':'process','host':'a','pid':7}\n{'type':'resource','name':'r'}\n");
	gt_process_resource(snapshot->processes->pdata[0], "r")->capacity = INT64_MAX;
	g_autofree char *written = gt_snapshot_write(snapshot);
	g_autoptr(gt_snapshot) again = read_snapshot(written, NULL);
	assert_non_null(again);
	assert_int_equal(gt_process_resource(again->processes->pdata[0], "r")->capacity,
			 GT_LARGEST_NUMBER);
}

TEST(a_dead_input_kills_any_node_but_a_control_trigger)
{
	g_autoptr(gt_snapshot) snapshot = make_snapshot(
		"{'type':'process','host':'a','pid':7}\n"
		"{'type':'step','graph':1}\n"
		"{'type':'node','name':'a','op':'Op','state':'dead'}\n"
		"{'type':'node','name':'b','op':'NoOp','state':'waiting','inputs':[0]}\n"
		"{'type':'node','name':'c','op':'ControlTrigger','state':'waiting','inputs':[0]}\n"
		"{'type':'node','name':'d','op':'Op','state':'waiting','inputs':[2]}\n");
	const struct gt_process *process = snapshot->processes->pdata[0];
	const struct gt_step *step = process->steps->pdata[0];
	for (unsigned i = 0; i < step->nodes->len; i++)
		assert_int_equal(((struct gt_node *)step->nodes->pdata[i])->state,
				 i < 2 ? GT_NODE_DEAD : GT_NODE_WAITING);
}

/* Drops a field, or gives it the value that it has in another record of the same type. */
static void mutate(GRand *chance, json_t *records)
{
	int count = (int)json_array_size(records);
	json_t *record = json_array_get(records, (size_t)g_rand_int_range(chance, 1, count - 1));
	json_t *donor;
	do
		donor = json_array_get(records, (size_t)g_rand_int_range(chance, 1, count - 1));
	while (!json_equal(json_object_get(donor, "type"), json_object_get(record, "type")));

	void *field = json_object_iter(donor);
	for (int skip = g_rand_int_range(chance, 0, (int)json_object_size(donor)); skip > 0; skip--)
		field = json_object_iter_next(donor, field);
	g_autofree char *key = g_strdup(json_object_iter_key(field));
	if (g_rand_boolean(chance))
		json_object_set(record, key, json_object_iter_value(field));
	else if (!strstr("type name op tid pid host path address", key))
		json_object_del(record, key);
}

static char *mutated_golden(GRand *chance)
{
	g_autoptr(json_t) records = records_in(golden_files[0]);
	for (int i = g_rand_int_range(chance, 1, 600); i > 0; i--)
		mutate(chance, records);
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < json_array_size(records); i++) {
		g_autofree char *line = json_dumps(json_array_get(records, i), JSON_COMPACT);
		g_string_append_printf(text, "%s\n", line);
	}
	return g_string_free(text, FALSE);
}

TEST(inconsistent_snapshots_still_give_short_reports)
{
	g_autoptr(GRand) chance = g_rand_new_with_seed(1);
	for (int round = 0; round < 150; round++) {
		g_autofree char *text = mutated_golden(chance);
		g_autoptr(gt_snapshot) snapshot = read_snapshot(text, NULL);
		assert_non_null(snapshot);
		g_autoptr(gt_diagnosis) diagnosis = gt_diagnose(snapshot, GT_DEFAULT_PATIENCE_NS);
		g_auto(gt_page) page;
		gt_page_init(&page);
		gt_view_why(&page, diagnosis);
		assert_in_range(g_string_replace(page.text, "\n", "", 0), 1, 39);
		gt_view_stacks(&page, snapshot);
		gt_view_list(&page, snapshot);
		g_autoptr(json_t) json = gt_view_why_json(diagnosis);
		assert_non_null(json_object_get(json, "stalls"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_golden_files_are_read_whole),
		cmocka_unit_test(threads_are_found_as_they_come_and_go),
		cmocka_unit_test(a_repeated_line_is_parsed_once),
		cmocka_unit_test(every_record_field_and_word_is_in_a_golden_file),
		cmocka_unit_test(what_a_later_minor_version_adds_is_skipped),
		cmocka_unit_test(a_bad_record_is_named_with_its_line),
		cmocka_unit_test(a_number_too_large_to_read_is_saved_as_the_largest),
		cmocka_unit_test(a_dead_input_kills_any_node_but_a_control_trigger),
		cmocka_unit_test(inconsistent_snapshots_still_give_short_reports),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
