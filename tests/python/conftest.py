import os

# The projects that tests build get no GPU libraries unless they ask, since each takes many seconds to compile.
os.environ.update(OPDOCK_CUDA="OFF", OPDOCK_HIP="OFF")
