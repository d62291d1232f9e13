# What ./dev stacks installs real environments with, and hides this machine's own CUDA with.
channels:
  - conda-forge
dependencies:
  - uv=0.12.21
  - bubblewrap=0.11.1
