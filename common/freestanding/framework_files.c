#include "common/freestanding/framework_files.h"

const struct gt_framework_files gt_tensorflow_files = {
	.name = "TensorFlow",
	.module = "tensorflow",
	.packages = { "tensorflow", "tensorflow_core" },
	.distributions = { "tensorflow", "tensorflow_[cg]pu*", "tensorflow_aarch64",
			   "tf_nightly*" },
	.extension = "python/_pywrap_tensorflow_internal*.so",
	.global_marker = "python/pywrap_dlopen_global_flags.py",
	.bundles = { "numpy.libs", "h5py.libs", "scipy.libs" },
	.libraries = { "libtensorflow.so*", "libtensorflow_cc.so*", "libtensorflow_framework.so*",
		       "libtensorflow_jni.so*", "*_pywrap_tensorflow_*.so*" },
	.symbols = { "10tensorflow*", "3tsl*", "3xla*", "15stream_executor*", "TF_*", "TFE_*" },
	.singleton = "_ZN10tensorflow10OpRegistry6GlobalEv",
	.rebuild = "compile with tf.sysconfig.get_compile_flags() and link with "
		   "tf.sysconfig.get_link_flags()",
};

const struct gt_framework_files gt_pytorch_files = {
	.name = "PyTorch",
	.module = "torch",
	.packages = { "torch" },
	.distributions = { "torch" },
	.global_library = "lib/libtorch_global_deps.so",
	.extension = "_C.*so",
	.bundles = { "numpy.libs" },
	.libraries = { "libtorch.so*", "libtorch_*.so*", "libc10*.so*" },
	.symbols = { "3c10*", "2at[0-9]*", "5torch*", "6caffe2*", "aoti_torch_*" },
	.singleton = "_ZN3c1010Dispatcher13realSingletonEv",
	.rebuild = "build with torch.utils.cpp_extension, and pass --no-build-isolation to pip",
};

const struct gt_framework_files gt_onnxruntime_files = {
	.name = "ONNX Runtime",
	.module = "onnxruntime",
	.packages = { "onnxruntime" },
	.distributions = { "onnxruntime", "onnxruntime_gpu" },
	.extension = "capi/onnxruntime_pybind11_state*.so",
	.bundles = { "numpy.libs" },
	.libraries = { "libonnxruntime.so*", "libonnxruntime_providers_*.so" },
	.symbols = { "11onnxruntime*", "Ort[A-Z]*", "*RegisterCustomOps*" },
	.singleton = "OrtGetApiBase",
	.rebuild = "compile with its onnxruntime_c_api.h",
};
