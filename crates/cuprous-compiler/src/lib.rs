//! Internal to cuprous: kernel IR, optimiser, PTX writer and CPU executor.
