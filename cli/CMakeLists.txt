sherpa_module(sherpa USES bus request sandbox WRAPS PkgConfig::curl)
sherpa_program(sherpa-cli sherpa/main.c sherpa)
set_target_properties(sherpa-cli PROPERTIES OUTPUT_NAME sherpa)
