# Add to .gitlab-ci.yml, and set SHERPA_URL to the Git URL of your copy of Sherpa.
# The runner must allow user namespaces, as a privileged one does. Turn off "Use separate caches
# for protected branches", or merge requests will get neither the corpus nor the baseline.
fuzz:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    FUZZ_TIME: 10m
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
  cache:
    # It is saved after a failure too, and shared by all branches.
    key: sherpa
    paths: [.sherpa-kept/]
    when: always
  before_script:
    - apt-get update && apt-get install --yes git make
    - git clone --depth 1 "$SHERPA_URL" /opt/sherpa
    - make -C /opt/sherpa install
  script:
    # Nothing of Sherpa's lies in the checkout while that is fuzzed.
    - work=$(mktemp -d)
    - if [ -d .sherpa-kept ]; then mv .sherpa-kept "$work/kept"; fi
    - if [ "${CI_COMMIT_BRANCH:-}" = "$CI_DEFAULT_BRANCH" ]; then export UPDATE_BASELINE=true; fi
    - status=0
    - ci_job=$(dirname "$(command -v sherpa)")/../share/sherpa/ci-job
    # A merge request's pipeline has this variable, and fails only for what the request brings.
    - base=${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}
    - '"$ci_job" "$work/kept" "$work/out" . --base "$base" --time "$FUZZ_TIME" || status=$?'
    - if [ -d "$work/kept" ]; then mv "$work/kept" .sherpa-kept; fi
    - mkdir sherpa-results
    - cp -R "$work"/out/{findings*,report.html,run_summary.*} sherpa-results || true
    - exit "$status"
  artifacts:
    when: always
    access: developer
    paths: [sherpa-results/]
    reports:
      # A GitLab that does not know this kind of report refuses the file; leave it out there.
      sarif: sherpa-results/findings.sarif
