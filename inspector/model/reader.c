#include "inspector/model/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "common/base/json.h"
#include "common/base/text.h"
#include "common/freestanding/glob.h"
#include "common/freestanding/limits.h"
#include "inspector/model/infer.h"
#include "inspector/model/masking.h"
#include "inspector/model/schema.h"

/* A stack, module or member that was read before, and the process's list that it belongs in. */
struct shared {
	const struct gt_field *list;
	void *object;
};

struct reader {
	struct gt_snapshot *snapshot;
	GHashTable *shared; /**< Maps a line to its struct shared. */
	bool is_open;	    /**< Between a hello and its end. */
	int64_t records, all_records;
	struct gt_process *process;
	struct gt_step *step;
};

static bool read_fields(const json_t *json, const struct gt_record *record, void *object,
			GError **error);

static bool read_number(const json_t *json, int64_t *ret)
{
	*ret = json_integer_value(json);
	return json_is_integer(json) && *ret >= -GT_LARGEST_NUMBER && *ret <= GT_LARGEST_NUMBER;
}

static bool read_numbers(const json_t *json, GArray *numbers)
{
	for (size_t i = 0; i < json_array_size(json); i++) {
		int64_t number;
		if (!read_number(json_array_get(json, i), &number))
			return false;
		gt_number_add(numbers, number);
	}
	return json_is_array(json);
}

static bool read_list(const json_t *json, GPtrArray *list, const struct gt_record *record)
{
	if (!json_is_array(json))
		return false;
	for (size_t i = 0; i < json_array_size(json); i++) {
		const json_t *item = json_array_get(json, i);
		if (!json_is_object(item) ||
		    !read_fields(item, record, gt_record_append(list, record), NULL))
			return false;
	}
	return true;
}

static bool read_field(const json_t *json, const struct gt_field *field, void *object)
{
	const char *text = json_string_value(json);
	switch (field->type) {
	case GT_FIELD_NUMBER:
		return read_number(json, &GT_FIELD_OF(int64_t, object, field));
	case GT_FIELD_HEX:
		return text && g_str_has_prefix(text, "0x") &&
		       g_ascii_string_to_unsigned(text + 2, 16, 0, UINT64_MAX,
						  &GT_FIELD_OF(guint64, object, field), NULL);
	case GT_FIELD_FLAG:
		GT_FIELD_OF(bool, object, field) = json_is_true(json);
		return json_is_boolean(json);
	case GT_FIELD_TEXT:
		GT_FIELD_OF(char *, object, field) = g_strdup(text);
		return text != NULL;
	case GT_FIELD_CHOICE:
		for (unsigned i = 0; text && field->choices[i]; i++)
			if (g_str_equal(field->choices[i], text))
				GT_FIELD_OF(unsigned, object, field) = i;
		return text != NULL;
	case GT_FIELD_NUMBERS:
		return read_numbers(json, GT_FIELD_OF(GArray *, object, field));
	case GT_FIELD_LIST:
		return read_list(json, GT_FIELD_OF(GPtrArray *, object, field), field->record);
	case GT_FIELD_CHILDREN:
		break;
	}
	return true;
}

static bool read_fields(const json_t *json, const struct gt_record *record, void *object,
			GError **error)
{
	for (const struct gt_field *field = record->fields; field->name; field++) {
		const json_t *value = json_object_get(json, field->name);
		if (field->type == GT_FIELD_LIST && json_array_size(value) > GT_MAX_MAP_ENTRIES)
			return gt_fail(error, GT_ERROR_FORMAT, "\"%s\" has more than %d items",
				       field->name, GT_MAX_MAP_ENTRIES);
		if (value && !json_is_null(value) ? !read_field(value, field, object)
						  : field->required)
			return gt_fail(error, GT_ERROR_FORMAT, "the %s record has %s \"%s\"",
				       record->type, value ? "a bad" : "no", field->name);
	}
	return true;
}

static bool read_hello(struct reader *reader, const json_t *json, GError **error)
{
	if (reader->is_open)
		return gt_fail(error, GT_ERROR_FORMAT,
			       "a new snapshot begins, so the one before is truncated");
	if (g_strcmp0(json_string_value(json_object_get(json, "format")), GT_SNAPSHOT_FORMAT) != 0)
		return gt_fail(error, GT_ERROR_FORMAT, "this is not a graphtop snapshot");
	int64_t major = json_integer_value(json_object_get(json, "major"));
	if (major < 1)
		return gt_fail(error, GT_ERROR_FORMAT, "the hello record has a bad \"major\"");
	if (major != GT_SNAPSHOT_MAJOR)
		return gt_fail(error, GT_ERROR_FORMAT,
			       "the snapshot has format %" PRId64
			       ", and this graphtop reads format %d; use a newer graphtop",
			       major, GT_SNAPSHOT_MAJOR);
	*reader = (struct reader){ .snapshot = reader->snapshot,
				   .shared = reader->shared,
				   .is_open = true,
				   .all_records = reader->all_records };
	return true;
}

static bool read_end(struct reader *reader, const json_t *json, GError **error)
{
	int64_t written = json_integer_value(json_object_get(json, "records"));
	reader->is_open = false;
	return written == reader->records ||
	       gt_fail(error, GT_ERROR_FORMAT,
		       "the snapshot was saved with %" PRId64 " records but has %" PRId64, written,
		       reader->records);
}

/* Returns the parent's list for records of @p type, or NULL if this version has no such type. */
static const struct gt_field *list_for(const struct reader *reader, const char *type,
				       const struct gt_record **parent_record, void **parent)
{
	const struct gt_record *records[] = { &gt_step_record, &gt_process_record,
					      &gt_snapshot_record };
	void *objects[] = { reader->step, reader->process, reader->snapshot };
	for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
		for (const struct gt_field *field = records[i]->fields; field->name; field++)
			if (field->type == GT_FIELD_CHILDREN &&
			    g_str_equal(field->record->type, type)) {
				*parent_record = records[i];
				*parent = objects[i];
				return field;
			}
	return NULL;
}

static void adopt(struct reader *reader, void *parent, const struct gt_field *list, void *child)
{
	g_ptr_array_add(GT_FIELD_OF(GPtrArray *, parent, list), child);
	if (list->record == &gt_process_record) {
		reader->process = child;
		reader->step = NULL;
	} else if (list->record->fields == gt_step_record.fields) {
		reader->step = child;
	}
}

/*
 * Add a gap for each enum word that only a later format knows, because its field now holds the
 * first choice, which may be untrue. Returns whether there was any.
 */
static bool note_unknown_words(const json_t *json, const struct gt_record *record,
			       struct gt_process *process)
{
	bool has_any = false;
	for (const struct gt_field *field = record->fields; field->name; field++) {
		const char *word = field->choices
					   ? json_string_value(json_object_get(json, field->name))
					   : NULL;
		if (!word || g_strv_contains(field->choices, word) ||
		    GT_MATCHES(field->choices[0], "unknown", "other"))
			continue;
		g_autofree char *what =
			g_strdup_printf("the %s of a %s", field->name, record->type);
		gt_process_add_decisive_gap(
			process, what,
			"the snapshot has a word for it that this graphtop does not know",
			"use a graphtop as new as the one that saved it");
		process->unknown_words = has_any = true;
	}
	return has_any;
}

static bool read_child(struct reader *reader, const char *line, const char *type,
		       const json_t *json, GError **error)
{
	const struct gt_record *parent_record;
	void *parent;
	const struct gt_field *list = list_for(reader, type, &parent_record, &parent);
	if (!list)
		return true;
	if (!parent)
		return gt_fail(error, GT_ERROR_FORMAT, "a %s comes before any %s", type,
			       parent_record->type);
	void *child = gt_record_new(list->record);
	adopt(reader, parent, list, child);
	if (!read_fields(json, list->record, child, error))
		return false;
	bool has_unknown_words = list->record != &gt_host_record &&
				 note_unknown_words(json, list->record, reader->process);
	// Every process that has a line with an unknown word needs a gap of its own.
	if (list->record->is_shared && !has_unknown_words) {
		struct shared shared = { list, g_atomic_rc_box_acquire(child) };
		g_hash_table_insert(reader->shared, g_strdup(line),
				    g_memdup2(&shared, sizeof shared));
	}
	return true;
}

static void shared_free(void *data)
{
	struct shared *shared = data;
	shared->list->record->free(shared->object);
	g_free(shared);
}

/* Hashes eight bytes at a time. g_str_hash() takes one, which is too slow for a large job. */
static unsigned hash_line(const void *line)
{
	size_t length = strlen(line);
	uint64_t hash = length, word;
	for (size_t i = 0; i + sizeof word <= length; i += sizeof word) {
		memcpy(&word, (const char *)line + i, sizeof word);
		hash = gt_digest(hash, word);
	}
	return (unsigned)(hash >> 32) ^
	       g_str_hash((const char *)line + length - length % sizeof word);
}

/* Most lines of a large job repeat from worker to worker, and are parsed only the first time. */
static bool adopt_if_seen(struct reader *reader, const GString *line)
{
	if (!reader->process || !reader->is_open || reader->all_records >= GT_MAX_RECORDS ||
	    strlen(line->str) != line->len)
		return false;
	const struct shared *seen = g_hash_table_lookup(reader->shared, line->str);
	if (!seen)
		return false;
	adopt(reader, reader->process, seen->list, g_atomic_rc_box_acquire(seen->object));
	reader->records++;
	reader->all_records++;
	return true;
}

static bool read_record(struct reader *reader, const char *line, size_t length, bool is_last,
			GError **error)
{
	json_error_t problem;
	g_autoptr(json_t) json = json_loadb(line, length, 0, &problem);
	const char *type = json_string_value(json_object_get(json, "type"));
	if (g_strcmp0(type, "hello") == 0)
		return read_hello(reader, json, error);
	const char *refusal = json_string_value(json_object_get(json, "message"));
	if (!reader->is_open && refusal && g_strcmp0(type, "error") == 0)
		return gt_fail(error, GT_ERROR_FORMAT, "the runtime refused: %s", refusal);
	const char *hello = reader->is_open ? NULL : strstr(line, "{\"type\":\"hello\"");
	if (hello && hello != line)
		return gt_fail(error, GT_ERROR_FORMAT,
			       "the record has a prefix, as from a log or a launcher; strip it "
			       "from each line");
	if (!reader->is_open)
		return gt_fail(error, GT_ERROR_FORMAT,
			       "this is not a graphtop snapshot, which starts with a \"hello\" "
			       "record on a line of its own, nor a backtrace of gdb's; remove any "
			       "text around the records");
	if (!json && is_last)
		return gt_fail(error, GT_ERROR_FORMAT, "the snapshot is truncated within a record");
	if (!type)
		return gt_fail(error, GT_ERROR_FORMAT,
			       "not a whole record (%s); were long lines wrapped or cut?",
			       json ? "no \"type\"" : problem.text);
	if (g_str_equal(type, "end"))
		return read_end(reader, json, error);
	reader->records++;
	if (++reader->all_records > GT_MAX_RECORDS)
		return gt_fail(error, GT_ERROR_FORMAT, "more than %d records", GT_MAX_RECORDS);
	return read_child(reader, line, type, json, error);
}

struct lines {
	FILE *stream;
	size_t start, end;
	bool has_ended; /**< The last line had no newline. */
	char block[1 << 16];
};

/* getline() would take any amount of memory for a file with no newline. */
static bool read_line(struct lines *lines, GString *line)
{
	g_string_truncate(line, 0);
	for (const char *newline = NULL; !newline && line->len <= GT_MAX_LINE_BYTES;) {
		if (lines->start == lines->end) {
			lines->start = 0;
			lines->end = fread(lines->block, 1, sizeof lines->block, lines->stream);
			if ((lines->has_ended = lines->end == 0))
				return line->len > 0;
		}
		const char *rest = lines->block + lines->start;
		newline = memchr(rest, '\n', lines->end - lines->start);
		size_t length = newline ? (size_t)(newline - rest) : lines->end - lines->start;
		g_string_append_len(line, rest, (gssize)length);
		lines->start += length + (newline != NULL);
	}
	return true;
}

static bool read_text(struct reader *reader, GString *line, bool is_last, GError **error)
{
	if (line->len > GT_MAX_LINE_BYTES)
		return gt_fail(error, GT_ERROR_FORMAT, "the line is longer than %d MiB",
			       GT_MAX_LINE_BYTES >> 20);
	if (adopt_if_seen(reader, line))
		return true;
	// Any line may start with a byte order mark, because files may have been concatenated.
	struct gt_bom bom = gt_text_bom(line->str, line->len);
	if (bom.encoding != GT_UTF8)
		return gt_fail(error, GT_ERROR_FORMAT, "the file is UTF-16; convert it to UTF-8");
	g_string_erase(line, 0, (gssize)bom.length);
	return strspn(line->str, " \t\r") == line->len ||
	       read_record(reader, line->str, line->len, is_last, error);
}

bool gt_snapshot_read(struct gt_snapshot *snapshot, FILE *stream, const char *name,
		      void (*annotate)(struct gt_process *process), GError **error)
{
	g_autoptr(gt_snapshot) read = gt_snapshot_new();
	g_autoptr(GString) line = g_string_new(NULL);
	if (!snapshot->shared)
		snapshot->shared =
			g_hash_table_new_full(hash_line, g_str_equal, g_free, shared_free);
	struct reader reader = { .snapshot = read, .shared = snapshot->shared };
	struct lines lines = { .stream = stream };
	for (int64_t number = 1; read_line(&lines, line); number++)
		if (!read_text(&reader, line, lines.has_ended, error)) {
			g_prefix_error(error, "%s, line %" PRId64 ": ", name, number);
			return false;
		}
	if (ferror(stream))
		return gt_fail(error, GT_ERROR_IO, "cannot read %s: %s", name, g_strerror(errno));
	if (reader.is_open)
		return gt_fail(error, GT_ERROR_FORMAT,
			       "%s: the snapshot is truncated: it has no \"end\" record", name);
	if (!read->processes->len && !read->hosts->len)
		return gt_fail(error, GT_ERROR_FORMAT, "%s holds no process", name);

	gt_each(struct gt_process, process, read->processes) {
		if (annotate)
			annotate(process);
		gt_process_infer(process);
		snapshot->had_secrets |= gt_process_mask_secrets(process);
	}
	gt_snapshot_move(snapshot, read);
	return true;
}
