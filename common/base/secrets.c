#include "common/base/secrets.h"

#include <string.h>

/* Stands between the words of a command while they are masked, since a word may hold spaces. */
#define GAP "\x1f"
#define BLANK "\\s" GAP
#define WORD "[^" BLANK "]"
#define WORD_START "(?<!" WORD ")"
#define UNMASKED "(?!\\*\\*\\*)"
#define QUOTED "(?:\"[^\"" GAP "]*\"?|'[^'" GAP "]*'?)"

/* Matches the end of a secret's name, so --max_tokens, --tokenizer and --key_file do not match. */
#define NAME                                                                                       \
	"(?:(?<!pad_|eos_|bos_|unk_|sep_|cls_|mask_)token|secret|passw(?:or)?d|passphrase|"        \
	"credentials?|(?:api|access|secret|private|account)key|(?-i:Key)|"                         \
	"(?<![a-z])(?:key|pass|pwd?|auth|authorization|creds|cookie|sig|signature|pat|jwt))"       \
	"(?:[_-]?(?:id|value|base|string))?"
#define OPTION "--?[\\w.-]{0,64}?" NAME

/* Where the words were joined with spaces, a value may go on until the next option. */
#define VALUE UNMASKED "(?:" QUOTED "|[^" GAP "\\n]+?(?= -|[" GAP "\\n]|$))"

/* What each of these matches after \K is the secret. */
static const char *const patterns[] = {
	"(?<![^" GAP "])" OPTION "(?:=|" GAP "(?!-))\\K" UNMASKED "[^" GAP " ][^" GAP "]*(?=" GAP
	")",
	WORD_START OPTION "(?:=| +(?![ -]))\\K" VALUE,
	"[?&;][\\w.-]{0,64}?" NAME "=\\K[^&;#\"'" BLANK "]+",
	GAP "[\\w.+-]{0,64}?" NAME "=\\K[^" GAP "]+",
	"\\b(?:bearer|authorization: *(?:basic|token)) +\\K[^\"'" BLANK "]+",
	NAME "\\\\?[\"']? *(?:=|:(?!//|:)) *+(?!bearer |basic |token )\\K" UNMASKED "(?:" QUOTED
	     "|" WORD "+)",
	// The password of a URL, also where the line was cut short before the @.
	"://[^/:@[" BLANK "]*:\\K(?!\\d+(?:[/,]|$|[" BLANK "]))(?:" WORD
	"{1,512}(?=@)|[^/\\]@" BLANK "]+$)",
	"://\\K[\\w%-]{20,}(?=@)",
	WORD_START "(?:-u|--user|--proxy-user)[=" BLANK "][\\w.@-]+:(?!\\d+(?!" WORD "))\\K" WORD
		   "+",
	"\\b(?:sshpass|login|mysql\\w*)\\b.{0,128}?[" BLANK "](?-i:-p)[" BLANK "]?\\K" WORD "+",
	"\\blogin[" BLANK "](?:--relogin[" BLANK "])?\\K[0-9a-f]{32,}",
	"(?:hooks\\.slack\\.com/services|discord\\.com/api/webhooks)/\\K" WORD "+",
	// These tokens have well-known prefixes, so they are masked wherever they appear.
	("(?<![\\w/"
	 ".-])(?-i:hf_(?=[a-z]*[A-Z])[A-Za-z0-9]{12,}|(?:sk-|gh[pousr]_|github_pat_|glpat-|"
	 "xox[abprs]-|AIza|wandb_v1_)[\\w-]{16,}|A[KS]IA[A-Z0-9]{16}|eyJ[\\w-]{8,}\\.[\\w.-]*)"),
};

static GRegex *const *compiled_patterns(void)
{
	static GRegex *regexes[G_N_ELEMENTS(patterns)];
	static size_t are_compiled;
	if (g_once_init_enter(&are_compiled)) {
		for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
			regexes[i] =
				g_regex_new(patterns[i], G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
		g_once_init_leave(&are_compiled, 1);
	}
	return regexes;
}

char *gt_secrets_mask(const char *text)
{
	char *masked = g_strdup(text);
	for (size_t i = 0; masked && i < G_N_ELEMENTS(patterns); i++) {
		g_autofree char *before = masked;
		masked = g_regex_replace_literal(compiled_patterns()[i], before, -1, 0, "***", 0,
						 NULL);
		// If the regex engine gives up on a text, all of it is masked.
		masked = masked ? masked : g_strdup("***");
	}
	return masked;
}

char *gt_secrets_mask_words(const char *words, size_t length)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (const char *word = words; word < words + length; word += strlen(word) + 1)
		if (*word)
			g_string_append(g_string_append(text, word), GAP);
	return g_strchomp(g_strdelimit(gt_secrets_mask(text->str), GAP, ' '));
}
