/* What `graphtop watch` does at a hang: save the evidence, and run the user's command. */
#ifndef GT_ALARM_H
#define GT_ALARM_H
#include "inspector/analyze/diagnosis.h"

struct gt_alarm {
	const char *report; /**< NULL or "-" for standard output. */
	char *snapshot;
	char *command; /**< For the shell, or NULL. */
	bool as_json;
	unsigned count;
	bool has_report, has_snapshot; /**< Their files were written for the last hang. */
	GPid child; /**< The command that was started last, until it has ended. */
};

/** The path for the snapshot: beside @p report, or else in the current directory. */
char *gt_alarm_snapshot_path(const char *report, int64_t pid);

/** Write the snapshot and the report. What cannot be written is said, and stops nothing. */
void gt_alarm_save(struct gt_alarm *alarm, const struct gt_diagnosis *diagnosis);

/** Start the command, if there is one, without waiting for it. */
void gt_alarm_start_command(struct gt_alarm *alarm, const struct gt_diagnosis *diagnosis);

/** Say so if the command has failed. With @p waits, first let it end. */
void gt_alarm_reap_command(struct gt_alarm *alarm, bool waits);

#endif
