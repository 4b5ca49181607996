#include "common/installed/python_source.h"

#include <string.h>

#include "common/base/text.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_."

enum {
	DEEPEST_BLOCK = 100, /**< As in Python. */
	LONGEST_NAME = 256,
	SHORTEST_PATTERN = 6, /**< A pattern such as "lib{name}.so" names nothing in particular. */
};

/* A compound statement, with all its clauses. */
struct block {
	size_t indent;
	enum gt_need need; /**< Of the clause that is being read. */
	bool is_try;
	const char *function;  /**< Where the name of the outermost function around it starts, or
				  NULL. */
	unsigned first, last;  /**< The mentions in the body of a `try`. */
	bool is_handling;      /**< The clause is the first handler of import errors. */
	enum gt_need softened; /**< What the handlers make of the body. */
};

struct reader {
	const char *at;
	const char *callee; /**< May be NULL. */
	GArray *mentions;
	struct block blocks[DEEPEST_BLOCK];
	unsigned depth; /**< blocks[0] is the module itself. */
};

static void mention(struct reader *reader, int kind, char *owned)
{
	const struct block *block = &reader->blocks[reader->depth];
	struct gt_mention added = {
		kind, block->need, owned,
		block->function ? g_strndup(block->function,
					    MIN(strcspn(block->function, "([ \n"), LONGEST_NAME))
				: NULL
	};
	g_array_append_val(reader->mentions, added);
}

static bool starts_with(const char *at, const char *word)
{
	size_t length = strlen(word);
	return *at == *word && strncmp(at, word, length) == 0 && !g_ascii_isalnum(at[length]) &&
	       at[length] != '_';
}

static bool line_has(const char *line, const char *text)
{
	return memmem(line, strcspn(line, "#\n"), text, strlen(text));
}

static void close_block(struct reader *reader)
{
	const struct block *block = &reader->blocks[reader->depth--];
	for (unsigned i = block->first; block->is_try && i < block->last; i++) {
		struct gt_mention *inside = &g_array_index(reader->mentions, struct gt_mention, i);
		inside->need = MAX(inside->need, block->softened);
	}
}

static void enter_handler(struct reader *reader, struct block *block)
{
	const char *line = reader->at;
	bool catches = line[strlen("except") + strspn(line + strlen("except"), " ")] == ':' ||
		       line_has(line, "ImportError") || line_has(line, "OSError") ||
		       line_has(line, " Exception") || line_has(line, "BaseException");
	block->last = block->last ? block->last : reader->mentions->len;
	block->need = GT_NEED_LATER;
	block->is_handling = catches && block->softened != GT_NEED_GUARDED;
	if (catches)
		block->softened = GT_NEED_GUARDED;
}

/* A handler that raises again guards nothing. */
static void note_raise(struct reader *reader)
{
	for (unsigned i = reader->depth; i > 0; i--)
		if (reader->blocks[i].is_handling) {
			struct block *block = &reader->blocks[i];
			block->softened =
				MIN(block->softened,
				    i == reader->depth ? GT_NEED_ALWAYS : GT_NEED_CONDITIONAL);
			return;
		}
}

/* Returns false unless the line is a further clause of the innermost block. */
static bool continue_block(struct reader *reader, size_t indent)
{
	struct block *block = &reader->blocks[reader->depth];
	if (!reader->depth || block->indent != indent)
		return false;
	enum gt_need outer = block[-1].need;
	if (starts_with(reader->at, "except")) {
		enter_handler(reader, block);
	} else if (starts_with(reader->at, "else") || starts_with(reader->at, "elif")) {
		block->is_handling = false;
		block->need = MAX(outer, block->is_try ? block->softened : GT_NEED_CONDITIONAL);
	} else if (starts_with(reader->at, "finally")) {
		block->is_handling = false;
		block->need = outer;
	} else {
		return false;
	}
	return true;
}

/* The need of what is inside the block that @p line opens; GT_NEED_NEVER if it opens none. */
static enum gt_need need_inside(const char *line)
{
	if (starts_with(line, "def") || starts_with(line, "async"))
		return GT_NEED_LATER;
	if (starts_with(line, "if"))
		return (line_has(line, "TYPE_CHECKING") && !line_has(line, " not ")) ||
				       line_has(line, "__main__") || starts_with(line, "if False")
			       ? GT_NEED_LATER
			       : GT_NEED_CONDITIONAL;
	if (starts_with(line, "for") || starts_with(line, "while") || starts_with(line, "case"))
		return GT_NEED_CONDITIONAL;
	if (starts_with(line, "with"))
		return line_has(line, "suppress") || line_has(line, "import") ? GT_NEED_GUARDED
									      : GT_NEED_ALWAYS;
	return starts_with(line, "try") ? GT_NEED_ALWAYS : GT_NEED_NEVER;
}

static void skip_space(struct reader *reader, bool is_in_brackets)
{
	for (;;) {
		reader->at += strspn(reader->at, is_in_brackets ? " \t\r\n" : " \t\r");
		if (*reader->at == '\\' || (is_in_brackets && *reader->at == '#')) {
			reader->at = strchrnul(reader->at, '\n');
			reader->at += *reader->at != '\0';
		} else {
			return;
		}
	}
}

static char *take_name(struct reader *reader, bool is_in_brackets)
{
	skip_space(reader, is_in_brackets);
	const char *start = reader->at;
	size_t length = strspn(start, NAME_CHARACTERS);
	reader->at += length;
	skip_space(reader, is_in_brackets);
	return length && length <= LONGEST_NAME ? g_strndup(start, length) : NULL;
}

/* Reads what follows the word "import". @p from is NULL for a plain import. */
static void read_names(struct reader *reader, const char *from)
{
	reader->at += strlen("import");
	skip_space(reader, false);
	bool is_in_brackets = *reader->at == '(';
	reader->at += is_in_brackets;
	for (char *name; (name = take_name(reader, is_in_brackets)); reader->at++) {
		if (from)
			gt_text_replace(&name,
					g_strconcat(from, g_str_has_suffix(from, ".") ? "" : ".",
						    name, NULL));
		mention(reader, from ? GT_MENTION_MEMBER : GT_MENTION_MODULE, name);
		if (starts_with(reader->at, "as")) {
			reader->at += strlen("as");
			g_free(take_name(reader, is_in_brackets));
		}
		if (*reader->at != ',')
			return;
	}
}

static void read_import(struct reader *reader)
{
	if (starts_with(reader->at, "import")) {
		read_names(reader, NULL);
	} else if (starts_with(reader->at, "from")) {
		reader->at += strlen("from");
		g_autofree char *from = take_name(reader, false);
		if (!from || !starts_with(reader->at, "import"))
			return;
		mention(reader, GT_MENTION_MODULE, g_strdup(from));
		read_names(reader, from);
	}
}

static const char *defined_function(const char *line)
{
	if (starts_with(line, "async"))
		line += strlen("async") + strspn(line + strlen("async"), " ");
	return starts_with(line, "def") ? line + strlen("def") + strspn(line + strlen("def"), " ")
					: NULL;
}

static void read_statement(struct reader *reader, size_t indent)
{
	while (reader->depth && reader->blocks[reader->depth].indent > indent)
		close_block(reader);
	if (continue_block(reader, indent))
		return;
	if (reader->depth && reader->blocks[reader->depth].indent == indent)
		close_block(reader);
	const struct block *outer = &reader->blocks[reader->depth];
	if (outer->function)
		return;
	enum gt_need inside = need_inside(reader->at);
	if (inside != GT_NEED_NEVER && reader->depth + 1 < DEEPEST_BLOCK)
		reader->blocks[++reader->depth] = (struct block){
			.indent = indent,
			.need = MAX(outer->need, inside),
			.is_try = starts_with(reader->at, "try"),
			.function = defined_function(reader->at),
			.first = reader->mentions->len,
		};
	else if (starts_with(reader->at, "raise") || starts_with(reader->at, "sys.exit"))
		note_raise(reader);
	else if (outer->need < GT_NEED_LATER)
		read_import(reader);
}

/* Libraries are named by their file names, or by their stems in a call that loads something. */
static bool may_name_library(const char *line, const char *start, size_t length)
{
	if (!length || length > LONGEST_NAME || memchr(start, ' ', length))
		return false;
	if (strncmp(start, "lib", 3) == 0 || memmem(start, length, ".so", 3))
		return true;
	size_t before = MIN((size_t)(start - line), LONGEST_NAME);
	const char *call = start - before;
	return before > 2 && start[-2] == '(' &&
	       (memmem(call, before, "load", 4) || memmem(call, before, "extension", 9) ||
		memmem(call, before, "import_module", 13));
}

static void read_string(struct reader *reader, const char *line)
{
	char quote = *reader->at;
	bool is_long = reader->at[1] == quote && reader->at[2] == quote;
	const char stops[] = { quote, '\\', is_long ? '\0' : '\n', '\0' };
	const char *start = reader->at + (is_long ? 3 : 1), *at = start;
	for (; *(at += strcspn(at, stops)); at += *at == '\\' && at[1] ? 2 : 1)
		if (*at != '\\' && (!is_long || (at[1] == quote && at[2] == quote)))
			break;
	reader->at = *at != quote ? at : at + (is_long ? 3 : 1);
	if (!is_long && may_name_library(line, start, (size_t)(at - start)))
		mention(reader, GT_MENTION_LIBRARY, g_strndup(start, (size_t)(at - start)));
}

/* The runs between these characters are so short that strcspn() is slower. */
static const char *next_punctuation(const char *at)
{
	static const bool stops[256] = {
		[0] = true,    ['"'] = true,  ['\''] = true, ['#'] = true,
		['\n'] = true, ['\\'] = true, ['('] = true,  [')'] = true,
		['['] = true,  [']'] = true,  ['{'] = true,  ['}'] = true
	};
	while (!stops[(unsigned char)*at])
		at++;
	return at;
}

/* Reads to the end of the statement, which may be on a later line. */
static void read_rest(struct reader *reader, const char *line)
{
	for (int open = 0; *(reader->at = next_punctuation(reader->at));) {
		char next = *reader->at;
		if (next == '"' || next == '\'') {
			read_string(reader, line);
		} else if (next == '#') {
			reader->at = strchrnul(reader->at, '\n');
		} else if (next == '\\') {
			skip_space(reader, false);
		} else {
			reader->at++;
			open += next == '(' || next == '[' || next == '{';
			open -= open && (next == ')' || next == ']' || next == '}');
			if (next == '\n' && !open)
				return;
		}
	}
}

static void find_call(struct reader *reader, const char *statement)
{
	size_t length = strlen(reader->callee);
	for (const char *at = statement;
	     (at = memmem(at, (size_t)(reader->at - at), reader->callee, length)); at++)
		if (at[length] == '(' &&
		    (at == statement || (!g_ascii_isalnum(at[-1]) && at[-1] != '_')) &&
		    !strchr("#\"'", *statement) && !defined_function(statement)) {
			mention(reader, GT_MENTION_CALL, g_strdup(reader->callee));
			return;
		}
}

static void mention_clear(void *data)
{
	g_free(((struct gt_mention *)data)->text);
	g_free(((struct gt_mention *)data)->function);
}

struct gt_python_source *gt_python_source_find_calls(const char *text, const char *function)
{
	struct reader reader = { .at = text + gt_text_bom(text, strnlen(text, 3)).length,
				 .callee = function,
				 .mentions = g_array_new(FALSE, FALSE, sizeof(struct gt_mention)) };
	g_array_set_clear_func(reader.mentions, mention_clear);
	while (*reader.at) {
		const char *line = reader.at;
		size_t indent = strspn(line, " \t\f");
		reader.at += indent;
		if (!strchr("#\r\n", *reader.at))
			read_statement(&reader, indent);
		read_rest(&reader, line);
		if (function && *function)
			find_call(&reader, line + indent);
	}
	while (reader.depth)
		close_block(&reader);
	struct gt_python_source source = { reader.mentions, memmem(text, (size_t)(reader.at - text),
								   "RTLD_GLOBAL", 11) };
	return g_memdup2(&source, sizeof source);
}

struct gt_python_source *gt_python_source_parse(const char *text)
{
	return gt_python_source_find_calls(text, NULL);
}

void gt_python_source_free(struct gt_python_source *source)
{
	g_array_unref(source->mentions);
	g_free(source);
}

bool gt_python_literal_names(const char *literal, const char *name)
{
	const char *given = gt_text_basename(literal);
	size_t length = strcspn(given, ".{*%"), stem = strcspn(name, ".");
	if (given[length] && given[length] != '.')
		return length >= SHORTEST_PATTERN && strncmp(given, name, length) == 0;
	if (given[length] && !strstr(given, ".so"))
		return false;
	size_t prefix = g_str_has_prefix(name, "lib") && stem == length + 3 ? 3 : 0;
	return length && stem == prefix + length && strncmp(given, name + prefix, length) == 0;
}
