# For ./run, which sets ARCHITECTURE and, where there is cuDNN, CUDNN_INCLUDE and CUDNN_LINK.
# A case's `units` has a line for each source file, with its flags.

NVCC = nvcc --forward-unknown-to-host-compiler -Wno-deprecated-gpu-targets -I$(CURDIR) $(CUDNN_INCLUDE)
CODE = -gencode=arch=compute_$(ARCHITECTURE),code=sm_$(ARCHITECTURE)
COMPILE = cd $(@D) && $(NVCC) -I. -c $$(grep '^$(<F) ' units) -o $(@F)
LINK = $(NVCC) $^ $(if $(wildcard $(@D)/needs-cudnn),$(CUDNN_LINK)) -o $@

.SECONDARY:
.DELETE_ON_ERROR:

%.o: %.cpp
	$(COMPILE)
%.o: %.cu
	$(COMPILE) -lineinfo $(CODE)
cases/sweep-0/ptx%.o: cases/sweep-0/layers-cuda.cu
	$(COMPILE) -gencode=arch=compute_$*,code=compute_$*

%/libmodel.so: %/interface.o %/data.o %/layers-cuda.o
	$(LINK) -shared
%/runner: %/runner.o %/interface.o %/data.o %/layers-cuda.o
	$(LINK)
cases/sweep-0/runner-ptx%: cases/sweep-0/runner.o cases/sweep-0/interface.o cases/sweep-0/data.o cases/sweep-0/ptx%.o
	$(LINK)

bench tune: %: %.cpp
	$(NVCC) -std=c++20 -O2 -w $< -ldl -o $@
race: bench.cpp
	$(NVCC) -std=c++20 -O2 -w -DWITH_CUDNN $< -ldl $(CUDNN_LINK) -o $@
