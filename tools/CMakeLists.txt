# The programs that a service runs inside the sandbox.
sherpa_program(sherpa-index analyser/*.c apimodel libclang)
# It reads reports as the runner does, but the runtime image has none of the runner's libraries.
sherpa_program(sherpa-trial trial/*.c apimodel runner)
target_link_options(sherpa-trial PRIVATE -Wl,--as-needed)
sherpa_module(recorder USES calls WRAPS libllvm)
sherpa_program(sherpa-record recorder/main.c recorder)
