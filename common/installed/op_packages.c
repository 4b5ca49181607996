#include "common/installed/op_packages.h"

#include "common/base/base.h"
#include "common/freestanding/glob.h"

#define OPS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The first that matches wins. */
static const struct {
	const char *package;
	const char *const *ops;
} packages[] = {
	{ "the package tensorflow-addons", OPS("Addons>*") },
	{ "the package tensorflow-io", OPS("IO>*") },
	{ "the package tensorflow-recommenders-addons", OPS("TFRA>*") },
	{ "the package tensorflow-text",
	  OPS("TFText>*", "Sentencepiece*", "*TokenizeWithOffsets*", "FastWordpiece*",
	      "FastBertNormalize", "CaseFoldUTF8", "NormalizeUTF8*", "RegexSplitWithOffsets",
	      "SentenceFragments*", "ConstrainedSequence") },
	{ "the package tensorflow-decision-forests", OPS("SimpleML*") },
	{ "the package scann", OPS("Scann>*") },
	{ "the package tensorflow-quantum", OPS("Tfq*") },
	{ "the package tensorflow-compression",
	  OPS("*RangeEncode*", "*RangeDecode*", "Entropy??code*", "PmfToQuantizedCdf") },
	{ "the package horovod", OPS("Horovod*") },
	{ "the package tensorflow-neuron", OPS("NeuronOp") },
	{ "a build of TensorFlow with TensorRT", OPS("TRTEngineOp", "*TRTResource*") },
	{ "TensorFlow Lite, and runs only there", OPS("TFLite_*") },
	{ "tf.contrib, which ended with TensorFlow 1.15",
	  OPS("GatherTree", "Resampler*", "ImageProjectiveTransform", "ImageConnectedComponents",
	      "DecodeLibsvm", "SparseFeatureCross*", "ReduceSlice*") },
};

const char *gt_op_package(const char *op)
{
	for (size_t i = 0; i < G_N_ELEMENTS(packages); i++)
		if (gt_glob_matches(op, packages[i].ops))
			return packages[i].package;
	return NULL;
}
