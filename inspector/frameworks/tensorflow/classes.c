/* What kind of object an address holds. */
#include <fnmatch.h>
#include <string.h>

#include "common/elf/demangle.h"
#include "common/freestanding/layout/rtti.h"
#include "inspector/frameworks/tensorflow/decoder.h"

static const struct {
	const char *prefix;
	enum gt_tf_kind kind;
} known_classes[] = {
	{ "N10tensorflow8OpKernelE", GT_TF_KERNEL },
	{ "N10tensorflow11LocalDeviceE", GT_TF_LOCAL_DEVICE },
	{ "N10tensorflow10DeviceBaseE", GT_TF_DEVICE },
	{ "N10tensorflow8ExecutorE", GT_TF_EXECUTOR },
	{ "N10tensorflow9QueueBaseE", GT_TF_QUEUE },
	{ "N10tensorflow26ConditionalAccumulatorBaseE", GT_TF_ACCUMULATOR },
	{ "N10tensorflow12ResourceBaseE", GT_TF_RESOURCE },
	{ "N10tensorflow9ServerDefE", GT_TF_SERVER_DEF },
	{ "N10tensorflow10RendezvousE", GT_TF_RENDEZVOUS },
	{ "N10tensorflow19RendezvousInterfaceE", GT_TF_RENDEZVOUS },
	{ "N10tensorflow4data12IteratorBaseE", GT_TF_ITERATOR },
	{ "N5Eigen15ThreadPoolTemplI", GT_TF_POOL },
	{ "N5Eigen26NonBlockingThreadPoolTemplI", GT_TF_POOL },
	{ "N10tensorflow12TensorBufferE", GT_TF_BUFFER },
	{ "N10tensorflow18CallFrameInterfaceE", GT_TF_CALL_FRAME },
	{ "N10tensorflow22RunGraphRequestWrapperE", GT_TF_RUN_REQUEST },
	{ "N10tensorflow20ReffedStatusCallbackE", GT_TF_CALLBACK_HOLDER },
	{ "N10tensorflow9KernelDefE", GT_TF_KERNEL_DEF },
	{ "N10tensorflow14kernel_factory15OpKernelFactoryE", GT_TF_KERNEL_FACTORY },
	{ "St23_Sp_counted_ptr_inplaceI", GT_TF_CALLBACK_HOLDER },
};

static bool classify(const char *name, void *data)
{
	struct gt_tf_class *class = data;
	if (!class->name) {
		class->name = g_strdup(name);
		class->kind = GT_TF_OTHER_CLASS;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(known_classes); i++)
		if (g_str_has_prefix(name, known_classes[i].prefix)) {
			class->kind = known_classes[i].kind;
			return true;
		}
	return false;
}

/* Of Buffer<T>, by the mangled T. */
static uint64_t element_bytes(const char *name)
{
	static const char buffer[] = "6BufferI";
	static const struct {
		const char *type;
		uint64_t bytes;
	} types[] = {
		{ "[abh]E*", 1 },	{ "[st]E*", 2 },	 { "N5Eigen4half*", 2 },
		{ "*8bfloat16*", 2 },	{ "[fij]E*", 4 },	 { "[dlmxy]E*", 8 },
		{ "St7complexIf*", 8 }, { "St7complexId*", 16 },
	};
	const char *argument = strstr(name, buffer);
	for (size_t i = 0; argument && i < G_N_ELEMENTS(types); i++)
		if (fnmatch(types[i].type, argument + strlen(buffer), 0) == 0)
			return types[i].bytes;
	return 0;
}

const struct gt_tf_class *gt_tf_class_of_vptr(struct gt_tf_decoder *decoder, uint64_t vptr)
{
	static const struct gt_tf_class none = { 0 };
	struct gt_tf_class *class = g_hash_table_lookup(decoder->classes, &vptr);
	if (class)
		return class;
	if (vptr % GT_WORD || !gt_target_image(decoder->target, vptr))
		return &none;
	class = g_new0(struct gt_tf_class, 1);
	class->vptr = vptr;
	gt_rtti_visit(decoder->peek, vptr, classify, class);
	if (class->kind == GT_TF_BUFFER)
		class->element_bytes = element_bytes(class->name);
	g_hash_table_add(decoder->classes, class);
	return class;
}

const struct gt_tf_class *gt_tf_class_of(struct gt_tf_decoder *decoder, uint64_t object)
{
	return gt_tf_class_of_vptr(decoder, object % GT_WORD ? 0 : gt_tf_word(decoder, object));
}

enum gt_tf_kind gt_tf_kind_of(struct gt_tf_decoder *decoder, uint64_t object)
{
	return gt_tf_class_of(decoder, object)->kind;
}

char *gt_tf_class_name(struct gt_tf_decoder *decoder, uint64_t object)
{
	const char *type = gt_tf_class_of(decoder, object)->name;
	g_autofree char *symbol = type ? g_strconcat("_Z", type, NULL) : NULL;
	return symbol ? gt_demangle_short(symbol) : NULL;
}

void gt_tf_class_free(void *class)
{
	g_free(((struct gt_tf_class *)class)->name);
	g_free(class);
}

/* A std::function that holds something is {storage, storage, manager, invoker}. */
bool gt_tf_is_function(const struct gt_tf_decoder *decoder, uint64_t address)
{
	return gt_target_is_code(decoder->target, gt_tf_word(decoder, address + 2 * GT_WORD)) &&
	       gt_target_is_code(decoder->target, gt_tf_word(decoder, address + 3 * GT_WORD));
}
