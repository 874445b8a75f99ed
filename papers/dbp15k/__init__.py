"""DBP15K, the entity alignment benchmark on which GCN-Align was published."""
