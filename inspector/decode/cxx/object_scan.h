/*
 * One pass over the heap for the C++ objects of some libraries. Each such object holds a pointer
 * into those libraries, to a vtable or to the code of a std::function, so nearly all words fail
 * one range check. Many of the objects that are found have been freed.
 */
#ifndef GT_CXX_OBJECT_SCAN_H
#define GT_CXX_OBJECT_SCAN_H
#include "common/process/scan.h"
#include "inspector/decode/cxx/classes.h"
#include "inspector/decode/look.h"

/** The visitors get a copy of the first words at `address`; see GT_SCAN_MARGIN. */
struct gt_object_scan {
	const struct gt_look *look;
	struct gt_classes *classes;
	/** Called for each object of a known kind. */
	void (*visit_object)(struct gt_object_scan *scan, const struct gt_class *class,
			     uint64_t address, const uint64_t *words);
	/** Called for each std::function that holds something. May be NULL. */
	void (*visit_function)(struct gt_object_scan *scan, uint64_t address,
			       const uint64_t *words);
	void *data;

	// The scan sets these.
	struct gt_scan *pass;
	struct gt_library_ranges *ranges;
	bool has_overflowed;
};

/** Look for the objects of @p images. Fails if a list has overflowed or the heap is unreadable. */
bool gt_object_scan_run(struct gt_object_scan *scan, const GPtrArray *images, GError **error);

/* These are for visitors. */
/** Append to @p addresses, up to a limit. */
void gt_object_scan_keep(struct gt_object_scan *scan, GArray *addresses, uint64_t address);
bool gt_object_scan_is_code(const struct gt_object_scan *scan, uint64_t word);

/** The order of a scan varies from run to run, and that of a snapshot must not. */
void gt_addresses_sort(GArray *addresses);

/** gt_target_scan(), without the arenas of the target's Python. */
bool gt_look_scan(const struct gt_look *look, uint64_t lowest, uint64_t end, gt_scan_visitor visit,
		  void *data, GError **error);

#endif
