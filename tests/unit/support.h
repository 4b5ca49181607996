#ifndef GT_TEST_SUPPORT_H
#define GT_TEST_SUPPORT_H
// cmocka needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/error.h"
#include "inspector/model/snapshot.h"

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

struct gt_snapshot *read_snapshot(const char *text, GError **error);

/** A snapshot of @p records, one per line, written with ' for " and with no hello or end. */
struct gt_snapshot *make_snapshot(const char *records);

/** A file of tests/fixtures/snapshots. The caller frees it. */
char *golden_text(const char *name);

#endif
