# A service uses shared modules and never another service. The planner and the fixer do not link
# the sandbox, so they cannot execute a repository's code.
sherpa_module(api USES bus request service WRAPS PkgConfig::curl)
sherpa_module(planner USES calls contract constraints consult preferences recipe step
              WRAPS PkgConfig::gio)
sherpa_module(builder USES checkout constraints crash preferences recipe sandbox)
sherpa_module(runner USES calls contract constraints crash recipe sandbox suppression)
sherpa_module(fixer USES consult recipe step)

sherpa_program(sherpa-api api/main.c api)
foreach(service IN ITEMS planner builder runner fixer)
  sherpa_program(sherpa-${service} ${service}/main.c ${service} worker)
endforeach()
