#include "common/base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
	MOST_BACKTRACKING = 200000
};

struct gt_regex {
	pcre2_code *code;
	pcre2_match_data *data;
	pcre2_match_context *context;
};

struct gt_regex *gt_regex_new(const char *pattern, bool is_anchored)
{
	int problem;
	PCRE2_SIZE offset;
	struct gt_regex *regex = g_new(struct gt_regex, 1);
	*regex = (struct gt_regex){
		pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
			      is_anchored ? PCRE2_ANCHORED : 0, &problem, &offset, NULL),
		pcre2_match_data_create(GT_MOST_FIELDS + 1, NULL),
		pcre2_match_context_create(NULL),
	};
	g_assert(regex->code && regex->data && regex->context);
	pcre2_set_match_limit(regex->context, MOST_BACKTRACKING);
	// Where no code may be generated, PCRE2 interprets the pattern.
	(void)pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
	return regex;
}

void gt_regex_free(struct gt_regex *regex)
{
	if (!regex)
		return;
	pcre2_code_free(regex->code);
	pcre2_match_data_free(regex->data);
	pcre2_match_context_free(regex->context);
	g_free(regex);
}

bool gt_regex_match(struct gt_regex *regex, const char *text, size_t length, struct gt_match *ret)
{
	int count = pcre2_match(regex->code, (PCRE2_SPTR)text, length, 0, 0, regex->data,
				regex->context);
	if (count <= 0)
		return false;
	const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->data);
	for (int i = 0; i <= GT_MOST_FIELDS; i++, offsets += 2) {
		bool is_set = i < count && offsets[0] != PCRE2_UNSET;
		ret->fields[i].start = text + (is_set ? offsets[0] : 0);
		ret->fields[i].end = text + (is_set ? offsets[1] : 0);
	}
	return true;
}

char *gt_match_text(const struct gt_match *match, int field)
{
	const char *from = match->fields[field].start, *end = match->fields[field].end;
	char *text = g_malloc((size_t)(end - from) + 1), *to = text;
	for (; from < end; from++)
		if (*from != '\n')
			*to++ = *from;
	*to = '\0';
	return g_strstrip(text);
}

uint64_t gt_match_number(const struct gt_match *match, int field, unsigned base)
{
	uint64_t number = 0;
	for (const char *at = match->fields[field].start; at < match->fields[field].end; at++) {
		// In ASCII a letter has the bit 0x40, and its low bits count from 1.
		unsigned digit = (*at & 0xf) + (*at >> 6 & 1) * 9;
		if (*at != '\n' && (__builtin_mul_overflow(number, base, &number) ||
				    __builtin_add_overflow(number, digit, &number)))
			return UINT64_MAX;
	}
	return number;
}
