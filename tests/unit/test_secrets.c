#include <string.h>

#include "common/base/secrets.h"
#include "tests/unit/support.h"

/* Takes words with | between them, and masks them as live words or as a stored line. */
static char *mask(const char *words, bool is_live)
{
	g_autofree char *text = g_strdup(words);
	g_strdelimit(text, "|", is_live ? '\0' : ' ');
	return is_live ? gt_secrets_mask_words(text, strlen(words)) : gt_secrets_mask(text);
}

TEST(secrets_are_masked_and_their_names_stay)
{
	static const char *const cases[][2] = {
		{ "t.py|--api-key=S3|--epochs|3", "t.py --api-key=*** --epochs 3" },
		{ "t.py|--hf_token|S3|--lr|1", "t.py --hf_token *** --lr 1" },
		{ "t.py|--password|two words|-v", "t.py --password *** -v" },
		{ "t.py|-dbPassword|S3", "t.py -dbPassword ***" },
		{ "t.py|--wandbKey=S3", "t.py --wandbKey=***" },
		{ "env|AWS_SECRET_ACCESS_KEY=a/b+c|t.py", "env AWS_SECRET_ACCESS_KEY=*** t.py" },
		{ "t.py|+logger.api_key=S3|lr=1", "t.py +logger.api_key=*** lr=1" },
		{ "sh|-c|PGPASSWORD=S3", "sh -c PGPASSWORD=***" },
		{ "sh|-c|t.py --token 'a b' data", "sh -c t.py --token *** data" },
		{ "t.py|pg://me:S@3@db:5432/x", "t.py pg://me:***@db:5432/x" },
		{ "t.py|redis://:S3@db", "t.py redis://:***@db" },
		{ "git|https://0123456789abcdefghijk@host/r", "git https://***@host/r" },
		{ "t.py|https://h/d?v=1&X-Amz-Signature=S3&n=2",
		  "t.py https://h/d?v=1&X-Amz-Signature=***&n=2" },
		{ "t.py|{\"api_key\": \"S 3\", \"n\": 1}", "t.py {\"api_key\": ***, \"n\": 1}" },
		{ "curl|-H|Authorization: Bearer S3|h", "curl -H Authorization: Bearer *** h" },
		{ "curl|-H|X-Api-Key: S3|h", "curl -H X-Api-Key: *** h" },
		{ "curl|-u|me:S3|h", "curl -u me:*** h" },
		{ "sshpass|-p|S3|ssh|h", "sshpass -p *** ssh h" },
		{ "t.py|hf_aBcDeFgHiJkLmNoP|sk-proj-0123456789abcdef", "t.py *** ***" },
	};
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
		g_autofree char *masked = mask(cases[i / 2][0], i % 2);
		g_autofree char *again = gt_secrets_mask(masked);
		assert_string_equal(masked, cases[i / 2][1]);
		assert_string_equal(again, masked);
	}
}

TEST(a_stored_line_may_have_been_cut_within_a_password)
{
	g_autofree char *masked = gt_secrets_mask("t.py pg://me:S3cr");
	assert_string_equal(masked, "t.py pg://me:***");
}

TEST(ordinary_arguments_stay)
{
	static const char *const cases[] = {
		"t.py|--max_tokens|512|--tokenizer|bert|--pad_token|x|--key_dim=8|--monkey|1",
		"t.py|--use_auth_token|--epochs|3|--token_file|/run/t|--bypass|1|--author=me",
		"t.py|--master=grpc://w0:2222|tcp://[::1]:80/a@b|hf_trainer_config|http://h:80",
		"python|-u|train.py|-p|4|ssh://me@host/r|/data/sk-learn-0123456789abcdef",
	};
	for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
		g_autofree char *masked = mask(cases[i / 2], i % 2),
				*plain = g_strdup(cases[i / 2]);
		assert_string_equal(masked, g_strdelimit(plain, "|", ' '));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(secrets_are_masked_and_their_names_stay),
		cmocka_unit_test(a_stored_line_may_have_been_cut_within_a_password),
		cmocka_unit_test(ordinary_arguments_stay),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
