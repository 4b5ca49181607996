#include "inspector/model/writer.h"

#include "common/base/json.h"
#include "inspector/model/schema.h"

struct writer {
	GString *out;
	int64_t records;
};

static void add_fields(json_t *json, const struct gt_record *record, const void *object);

static json_t *numbers_to_json(const GArray *numbers)
{
	json_t *array = numbers->len ? json_array() : NULL;
	for (unsigned i = 0; i < numbers->len; i++)
		json_array_append_new(array, json_integer(gt_number_at(numbers, i)));
	return array;
}

static json_t *list_to_json(const GPtrArray *list, const struct gt_record *record)
{
	json_t *array = list->len ? json_array() : NULL;
	for (unsigned i = 0; i < list->len; i++) {
		json_t *item = json_object();
		add_fields(item, record, list->pdata[i]);
		json_array_append_new(array, item);
	}
	return array;
}

static json_t *field_to_json(const struct gt_field *field, const void *object)
{
	switch (field->type) {
	case GT_FIELD_NUMBER:
		// The reader refuses larger numbers, and a target can hold any.
		return gt_json_number(CLAMP(GT_FIELD_OF(int64_t, object, field), -GT_LARGEST_NUMBER,
					    GT_LARGEST_NUMBER));
	case GT_FIELD_HEX:
		return gt_json_hex(GT_FIELD_OF(uint64_t, object, field));
	case GT_FIELD_FLAG:
		return GT_FIELD_OF(bool, object, field) ? json_true() : NULL;
	case GT_FIELD_TEXT:
		return gt_json_text(GT_FIELD_OF(char *, object, field));
	case GT_FIELD_CHOICE:
		if (field->is_rare && !GT_FIELD_OF(unsigned, object, field))
			return NULL;
		return json_string(field->choices[GT_FIELD_OF(unsigned, object, field)]);
	case GT_FIELD_NUMBERS:
		return numbers_to_json(GT_FIELD_OF(GArray *, object, field));
	case GT_FIELD_LIST:
		return list_to_json(GT_FIELD_OF(GPtrArray *, object, field), field->record);
	case GT_FIELD_CHILDREN:
		break;
	}
	return NULL;
}

/* The reader refuses a record that lacks a required field, so an absent value is spelt out. */
static json_t *absent_value(const struct gt_field *field)
{
	if (field->type == GT_FIELD_NUMBER)
		return json_integer(GT_ABSENT);
	return json_string(field->type == GT_FIELD_HEX ? "0x0" : "");
}

static void add_fields(json_t *json, const struct gt_record *record, const void *object)
{
	for (const struct gt_field *field = record->fields; field->name; field++) {
		json_t *value = field_to_json(field, object);
		gt_json_put(json, field->name,
			    value || !field->required ? value : absent_value(field));
	}
}

static int append(const char *text, size_t length, void *out)
{
	g_string_append_len(out, text, (gssize)length);
	return 0;
}

static void write_line(struct writer *writer, json_t *json)
{
	json_dump_callback(json, append, writer->out, JSON_COMPACT | JSON_ENSURE_ASCII);
	g_string_append_c(writer->out, '\n');
	json_decref(json);
}

static void write_children(struct writer *writer, const struct gt_record *record,
			   const void *object)
{
	for (const struct gt_field *field = record->fields; field->name; field++) {
		if (field->type != GT_FIELD_CHILDREN)
			continue;
		gt_each(void, child, GT_FIELD_OF(GPtrArray *, object, field)) {
			json_t *json = json_pack("{ss}", "type", field->record->type);
			add_fields(json, field->record, child);
			if (field->record == &gt_thread_record &&
			    ((struct gt_thread *)child)->object_is_inferred)
				json_object_del(json, "object");
			write_line(writer, json);
			writer->records++;
			write_children(writer, field->record, child);
		}
	}
}

char *gt_snapshot_write(const struct gt_snapshot *snapshot)
{
	struct writer writer = { g_string_new(NULL), 0 };
	write_line(&writer,
		   json_pack("{ss ss si si}", "type", "hello", "format", GT_SNAPSHOT_FORMAT,
			     "major", GT_SNAPSHOT_MAJOR, "minor", GT_SNAPSHOT_MINOR));
	write_children(&writer, &gt_snapshot_record, snapshot);
	write_line(&writer,
		   json_pack("{ss sI}", "type", "end", "records", (json_int_t)writer.records));
	return g_string_free(writer.out, FALSE);
}
