// Preloaded, this overrides oneDAL's CPU dispatch, which has no setting: AVX-512 on Intel's
// processors, and at most AVX2 on others'. LEVEL is one of its CpuType values.
int daal_enabled_cpu_detect() { return LEVEL; }
int __daal_serv_cpu_detect(int) { return LEVEL; }
