"""Aligners, which put the nodes of two graphs in one embedding space."""

import warnings

# torch says these of how PyG imports and of how it multiplies sparse matrices. No user can act on them.
warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
