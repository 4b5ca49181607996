#include "inspector/frameworks/detect.h"

#include <string.h>

#include "inspector/frameworks/frames.h"
#include "inspector/frameworks/threads.h"

const struct gt_framework *gt_framework_of_library(const char *path)
{
	const struct gt_framework *const *each = gt_frameworks;
	while (*each && !gt_framework_files_include((*each)->files, path))
		each++;
	return *each;
}

bool gt_frameworks_know_launcher(const char *name_or_command)
{
	for (const struct gt_framework *const *each = gt_frameworks; *each; each++)
		if ((*each)->launchers && gt_glob_matches(name_or_command, (*each)->launchers))
			return true;
	return false;
}

char *gt_frameworks_list_names(void)
{
	GString *names = g_string_new(NULL);
	for (const struct gt_framework *const *each = gt_frameworks; *each; each++)
		g_string_append_printf(names, "%s%s",
				       !names->len ? ""
				       : each[1]   ? ", "
						   : " or ",
				       (*each)->vocabulary.name);
	return g_string_free(names, FALSE);
}

static bool has_class(struct gt_target *target, struct gt_image *image, const char *class)
{
	GElf_Shdr header;
	Elf_Scn *section =
		gt_image_elf(target, image) ? gt_elf_section(image->elf, ".rodata", &header) : NULL;
	const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	return data && data->d_buf && memmem(data->d_buf, data->d_size, class, strlen(class) + 1);
}

/* Besides the usual libraries, any program or library can have a framework linked in. */
static GPtrArray *find_images(const struct gt_framework *framework, struct gt_target *target)
{
	GPtrArray *images = g_ptr_array_new();
	gt_each(struct gt_image, image, target->images)
		if (image->has_code && gt_framework_files_include(framework->files, image->path))
			g_ptr_array_add(images, image);
	if (images->len || !framework->marker_class)
		return images;
	gt_each(struct gt_image, image, target->images)
		if (image->opened && !gt_framework_of_library(image->path) &&
		    has_class(target, image, framework->marker_class))
			g_ptr_array_add(images, image);
	return images;
}

GPtrArray *gt_frameworks_detect(const struct gt_look *look)
{
	GPtrArray *frameworks = g_ptr_array_new();
	for (const struct gt_framework *const *each = gt_frameworks; *each; each++) {
		g_autoptr(GPtrArray) images = find_images(*each, look->target);
		if (images->len)
			g_ptr_array_add(frameworks, (void *)*each);
	}
	g_ptr_array_add(frameworks, NULL);
	return frameworks;
}

/* Frameworks share some code, so the table of one that is not loaded could mislead. */
void gt_frameworks_refine_waits(const GPtrArray *frameworks, const struct gt_look *look)
{
	const struct gt_framework *const *loaded = (const void *)frameworks->pdata;
	gt_each(struct gt_stack, stack, look->process->stacks)
		gt_stack_annotate(stack, loaded);
	gt_each(struct gt_thread, thread, look->process->threads) {
		gt_thread_annotate_python(thread, loaded);
		gt_thread_refine_wait(look->process, thread);
	}
}

/* Returns the vocabulary of the first framework that a thread has called, or NULL. */
static const struct gt_vocabulary *classify_threads(const struct gt_look *look)
{
	const struct gt_vocabulary *called = NULL;
	gt_each(struct gt_sample, sample, look->samples) {
		struct gt_thread *thread = gt_look_thread(look, sample);
		int entry = gt_thread_classify(look->process, thread);
		if (entry == GT_ABSENT)
			continue;
		thread->entry_depth = gt_stack_depth(sample, gt_frame_end(sample, entry));
		const struct gt_stack *stack = look->process->stacks->pdata[thread->stack];
		called = called ? called : gt_stack_frame(stack, (unsigned)entry)->facts.vocabulary;
	}
	return called;
}

void gt_frameworks_decode(const GPtrArray *frameworks, const struct gt_look *look,
			  enum gt_depth depth)
{
	const struct gt_vocabulary *called = classify_threads(look);
	gt_each(const struct gt_framework, framework, frameworks)
		if (!look->process->runtime &&
		    (called ? called == &framework->vocabulary : framework->decode != NULL))
			look->process->runtime = g_strdup(framework->id);
	gt_each(const struct gt_framework, framework, frameworks) {
		g_autoptr(GPtrArray) images = find_images(framework, look->target);
		if (framework->decode)
			framework->decode(look, images, depth);
	}
}
