/* Runs a target on the files that are named, without libFuzzer. */
#include "tests/fuzz/fuzz.h"

enum {
	MOST_SECONDS = 20
};

int main(int count, char **words)
{
	int accepted_count = 0;
	for (int i = 1; i < count; i++) {
		g_autofree char *text = NULL;
		size_t size;
		g_printerr("%s\n", words[i]);
		if (!g_file_get_contents(words[i], &text, &size, NULL))
			return 1;
		// Without the final NUL, which would hide a read past the end.
		g_autofree uint8_t *bytes = g_memdup2(text, MAX(size, 1));
		alarm(MOST_SECONDS);
		accepted_count += fuzz((struct input){ bytes, size });
	}
	g_printerr("%d of %d accepted\n", accepted_count, count - 1);
	// A corpus that is refused whole has fallen behind its format.
	return accepted_count == 0;
}
