/* The classes of TensorFlow that the decoder knows. */
#include <string.h>

#include "inspector/frameworks/tensorflow/decoder.h"

/* The size of T, if @p name is that of a Buffer<T> of numbers; otherwise 0. */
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

const struct gt_class_row gt_tf_classes[] = {
	{ "N10tensorflow8OpKernelE", GT_TF_KERNEL },
	{ "N10tensorflow11LocalDeviceE", GT_TF_LOCAL_DEVICE },
	{ "N10tensorflow10DeviceBaseE", GT_TF_DEVICE },
	{ "N10tensorflow8ExecutorE", GT_TF_EXECUTOR },
	{ "N10tensorflow9QueueBaseE", GT_TF_QUEUE },
	{ "N10tensorflow26ConditionalAccumulatorBaseE", GT_TF_ACCUMULATOR },
	{ "N10tensorflow*23CollectiveGroupResourceE", GT_TF_COMMUNICATOR },
	{ "N10tensorflow4data17DataServiceClientE", GT_TF_SERVICE_CLIENT },
	{ "N10tensorflow12ResourceBaseE", GT_TF_RESOURCE },
	{ "N10tensorflow9ServerDefE", GT_TF_SERVER_DEF },
	{ "N10tensorflow10RendezvousE", GT_TF_RENDEZVOUS },
	{ "N10tensorflow19RendezvousInterfaceE", GT_TF_RENDEZVOUS },
	{ "N10tensorflow4data12IteratorBaseE", GT_TF_ITERATOR },
	{ "N5Eigen15ThreadPoolTemplI*", GT_TF_POOL },
	{ "N5Eigen26NonBlockingThreadPoolTemplI*", GT_TF_POOL },
	{ "N10tensorflow12TensorBufferE", GT_TF_BUFFER, element_bytes },
	{ "N10tensorflow18CallFrameInterfaceE", GT_TF_CALL_FRAME },
	{ "N10tensorflow22RunGraphRequestWrapperE", GT_TF_RUN_REQUEST },
	{ "N10tensorflow20ReffedStatusCallbackE", GT_TF_CALLBACK_HOLDER },
	{ "N10tensorflow9KernelDefE", GT_TF_KERNEL_DEF },
	{ "N10tensorflow14kernel_factory15OpKernelFactoryE", GT_TF_KERNEL_FACTORY },
	{ "St23_Sp_counted_ptr_inplaceI*", GT_TF_CALLBACK_HOLDER },
	{ "N10tensorflow16CollectiveParamsE", GT_TF_COLLECTIVE_PARAMS },
	{ 0 },
};

/* A std::function that holds something is {storage, storage, manager, invoker}. */
bool gt_tf_is_function(const struct gt_tf_decoder *decoder, uint64_t address)
{
	return gt_target_is_code(decoder->target, gt_tf_word(decoder, address + 2 * GT_WORD)) &&
	       gt_target_is_code(decoder->target, gt_tf_word(decoder, address + 3 * GT_WORD));
}
