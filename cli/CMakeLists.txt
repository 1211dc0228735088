sherpa_module(sherpa USES bus request sandbox WRAPS agent checkout constraints libfuzzer llm preferences recipe PkgConfig::archive PkgConfig::curl)
sherpa_program(sherpa-cli sherpa/main.c sherpa)
set_target_properties(sherpa-cli PROPERTIES OUTPUT_NAME sherpa)

sherpa_module(safefix USES agent document sandbox WRAPS PkgConfig::secret)
sherpa_program(safe-fix safefix/main.c safefix)
