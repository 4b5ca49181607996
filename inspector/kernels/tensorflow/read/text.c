#include "inspector/kernels/tensorflow/read/text.h"

#include <string.h>

#include "common/freestanding/glob.h"
#include "inspector/kernels/limits.h"
#include "inspector/kernels/tensorflow/read/attribute.h"
#include "inspector/kernels/tensorflow/read/weights.h"

enum {
	LONGEST_WORD = 127
};

struct parser {
	const uint8_t *start;
	struct gt_bytes rest;
	struct gt_wire_out *out;
	GError **error;
};

static bool take_mark(struct parser *parser, int character)
{
	bool is_next = gt_bytes_skip_space(&parser->rest) == character;
	parser->rest.at += is_next;
	return is_next;
}

static bool refuse(const struct parser *parser, const char *why)
{
	size_t line = 1, column = 1;
	for (const uint8_t *at = parser->start; at < parser->rest.at; at++) {
		line += *at == '\n';
		column = *at == '\n' ? 1 : column + 1;
	}
	return gt_fail(parser->error, GT_ERROR_FORMAT, "%sat line %zu, column %zu: %s",
		       parser->rest.at == parser->rest.end ? "truncated " : "", line, column, why);
}

/* Take a name or a number. A long word is cut, which only happens in fields that are skipped. */
static bool take_word(struct parser *parser, char word[static LONGEST_WORD + 1])
{
	size_t length = 0;
	gt_bytes_skip_space(&parser->rest);
	for (struct gt_bytes *rest = &parser->rest; rest->at < rest->end; rest->at++) {
		if (!g_ascii_isalnum(*rest->at) && !(*rest->at && strchr("_.+-/", *rest->at)))
			break;
		if (length < LONGEST_WORD)
			word[length++] = (char)*rest->at;
	}
	word[length] = '\0';
	return length > 0;
}

/* Decode the escape sequence that follows a backslash. */
static uint8_t take_escape(struct gt_bytes *text)
{
	static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
	bool is_hex = *text->at == 'x';
	if (!is_hex && (*text->at < '0' || *text->at > '7')) {
		const char *letter = memchr(letters, *text->at, sizeof letters - 1);
		text->at++;
		return letter ? (uint8_t)meanings[letter - letters] : text->at[-1];
	}
	int base = is_hex ? 16 : 8, value = 0;
	text->at += is_hex;
	for (int left = is_hex ? 2 : 3; left > 0 && text->at < text->end; left--, text->at++) {
		int digit = g_ascii_xdigit_value((char)*text->at);
		if (digit < 0 || digit >= base)
			break;
		value = value * base + digit;
	}
	return (uint8_t)value;
}

/* Quoted pieces that follow each other are one string. Up to @p room bytes of it are written. */
static bool take_string(struct parser *parser, size_t room)
{
	struct gt_bytes *rest = &parser->rest;
	for (int quote; (quote = gt_bytes_skip_space(rest)) == '"' || quote == '\''; rest->at++) {
		for (rest->at++; rest->at < rest->end && *rest->at != quote && *rest->at != '\n';) {
			uint8_t byte = *rest->at++;
			if (byte == '\\' && rest->at < rest->end)
				byte = room ? take_escape(rest) : *rest->at++;
			if (room) {
				g_byte_array_append(parser->out->bytes, &byte, 1);
				room--;
			}
		}
		if (rest->at == rest->end || *rest->at != quote)
			return refuse(parser, "a string is not closed");
	}
	return true;
}

static bool put_number(struct gt_wire_out *out, const ProtobufCFieldDescriptor *field,
		       const char *word)
{
	char *end;
	gt_wire_put_tag(out, field->id, gt_wire_type_of(field));
	if (field->type == PROTOBUF_C_TYPE_FLOAT) {
		union {
			float number;
			uint32_t bits;
		} value = { (float)g_ascii_strtod(word, &end) };
		value.bits = GUINT32_TO_LE(value.bits);
		g_byte_array_append(out->bytes, (uint8_t *)&value.bits, sizeof value.bits);
		return end > word && (!*end || g_ascii_strcasecmp(end, "f") == 0);
	}
	int64_t value = g_ascii_strtoll(word, &end, 0);
	bool is_valid = !*end;
	if (!is_valid && field->type == PROTOBUF_C_TYPE_BOOL) {
		value = GT_MATCHES(word, "[Tt]rue", "t");
		is_valid = value || GT_MATCHES(word, "[Ff]alse", "f");
	} else if (!is_valid && field->type == PROTOBUF_C_TYPE_ENUM) {
		is_valid = gt_tfproto_type_parse(word, &value);
	}
	gt_wire_put_varint(out, (uint64_t)value);
	return is_valid;
}

static bool take_fields(struct parser *parser, const ProtobufCMessageDescriptor *type, int closer,
			unsigned depth);

/* Take a nested message or a string, whose first character is @p first. */
static bool take_delimited(struct parser *parser, const ProtobufCFieldDescriptor *field, int first,
			   unsigned depth)
{
	bool is_message = first == '{' || first == '<';
	if (field && (gt_wire_type_of(field) != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ||
		      is_message != (field->type == PROTOBUF_C_TYPE_MESSAGE)))
		return refuse(parser, "this is the wrong kind of value for its field");
	unsigned start = field ? gt_wire_open(parser->out, field->id) : 0;
	size_t room = field && field->type == PROTOBUF_C_TYPE_BYTES ? GT_MAX_VALUE_BYTES
								    : GT_MAX_KEPT_BYTES;
	parser->rest.at += is_message;
	if (is_message ? !take_fields(parser, field ? field->descriptor : NULL,
				      first == '{' ? '}' : '>', depth + 1)
		       : !take_string(parser, field ? room : 0))
		return false;
	if (field)
		gt_wire_close(parser->out, start);
	return true;
}

/* Take one element of a tensor, or a string of all its bytes, and keep only whether it is zero. */
static bool take_weights(struct parser *parser, const ProtobufCFieldDescriptor *field, int first)
{
	GByteArray *bytes = parser->out->bytes;
	unsigned start = bytes->len;
	char word[LONGEST_WORD + 1] = "";
	if (first != '"' && first != '\'' && !take_word(parser, word))
		return refuse(parser, "expected a value");
	if (!*word && !take_string(parser, GT_MAX_ZERO_BYTES + 1))
		return false;
	bool is_zero = !word[strspn(word, "0.f")] &&
		       gt_weights_are_zero(
			       (struct gt_bytes){ bytes->data + start, bytes->data + bytes->len });
	g_byte_array_set_size(bytes, start);
	if (!is_zero)
		gt_weights_mark(parser->out, field);
	return true;
}

/* @p field is NULL for one that is not declared. */
static bool take_value(struct parser *parser, const ProtobufCFieldDescriptor *field, unsigned depth)
{
	int first = gt_bytes_skip_space(&parser->rest);
	const char *refusal = gt_wire_limit_error(parser->out, 0, depth);
	if (refusal)
		return refuse(parser, refusal);
	if (gt_weights_are_in_field(field))
		return take_weights(parser, field, first);
	if (first == '{' || first == '<' || first == '"' || first == '\'')
		return take_delimited(parser, field, first, depth);
	char word[LONGEST_WORD + 1];
	if (!take_word(parser, word))
		return refuse(parser, "expected a value");
	if (!field || (gt_wire_type_of(field) != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED &&
		       put_number(parser->out, field, word)))
		return true;
	g_autofree char *why = g_strdup_printf("%s is not a value for \"%s\"", word, field->name);
	return refuse(parser, why);
}

static bool take_list(struct parser *parser, const ProtobufCFieldDescriptor *field, unsigned depth)
{
	if (take_mark(parser, ']'))
		return true;
	do {
		if (!take_value(parser, field, depth))
			return false;
	} while (take_mark(parser, ','));
	return take_mark(parser, ']') || refuse(parser, "expected a comma or ]");
}

static bool take_fields(struct parser *parser, const ProtobufCMessageDescriptor *type, int closer,
			unsigned depth)
{
	while (closer == EOF ? gt_bytes_skip_space(&parser->rest) != EOF
			     : !take_mark(parser, closer)) {
		char name[LONGEST_WORD + 1];
		bool is_extension = take_mark(parser, '[');
		if (!take_word(parser, name) || (is_extension && !take_mark(parser, ']')))
			return refuse(parser, closer == EOF
						      ? "expected a field"
						      : "expected a field or a closing brace");
		const ProtobufCFieldDescriptor *field =
			type ? protobuf_c_message_descriptor_get_field_by_name(type, name) : NULL;
		if (!take_mark(parser, ':') && g_ascii_isalnum(gt_bytes_skip_space(&parser->rest)))
			return refuse(parser, "expected a colon or an opening brace");
		if (!(take_mark(parser, '[') ? take_list : take_value)(parser, field, depth))
			return false;
		if (!take_mark(parser, ','))
			take_mark(parser, ';');
	}
	return true;
}

bool gt_tfproto_text_to_wire(const ProtobufCMessageDescriptor *type, struct gt_bytes text,
			     struct gt_wire_out *out, GError **error)
{
	struct parser parser = { text.at, gt_bytes_skip_preamble(text), out, error };
	return take_fields(&parser, type, EOF, 0);
}
