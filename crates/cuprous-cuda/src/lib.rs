//! Internal to cuprous: the NVIDIA driver, loaded at run time.
