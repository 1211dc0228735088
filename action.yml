name: Sherpa
description: Fuzzes a C, C++ or Java library with generated harnesses, and fails on a new bug.
branding:
  icon: shield
  color: blue

inputs:
  path:
    description: The checkout to fuzz.
    default: .
  time:
    description: The time for the job, its build included, such as 10m.
    default: 10m
  base:
    description: A commit or branch. Only crashes that the change since then has brought fail the job. It needs `fetch-depth` 0.
    default: ""
  baseline:
    description: A run_summary.json with the known bugs. By default, the default branch's latest.
    default: ""
  fail-on:
    description: With `possible`, a new possible bug fails the job too.
    default: bug
  arguments:
    description: More flags for `sherpa run`, one on each line, such as --target=parse.
    default: ""
  name:
    description: Keeps apart the caches and the alerts of several uses in one repository.
    default: sherpa
  upload-sarif:
    description: Whether findings go to code scanning, which needs `security-events` to be writable.
    default: "true"

outputs:
  status:
    description: The exit status of `sherpa run`; 1 is a new finding that `fail-on` covers, and 0 none.
    value: ${{ steps.fuzz.outputs.status }}
  results:
    description: The job's output folder.
    value: ${{ steps.fuzz.outputs.results }}

runs:
  using: composite
  steps:
    - name: Look for Sherpa
      id: look
      shell: bash
      run: |
        if ! command -v sherpa; then
          cd "$GITHUB_ACTION_PATH"
          sources=$(find . -type f -not -path './.git/*' -print0 | sort -z | xargs -0 cat /etc/os-release | sha256sum)
          echo "key=sherpa-programs-$(uname -m)-${sources%% *}" >>"$GITHUB_OUTPUT"
          echo "is-missing=true" >>"$GITHUB_OUTPUT"
        fi

    - name: Restore Sherpa
      id: programs
      if: steps.look.outputs.is-missing == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/sherpa-programs
        key: ${{ steps.look.outputs.key }}

    - name: Install Sherpa
      id: install
      if: steps.look.outputs.is-missing == 'true'
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/scripts/setup" run java
        if [ ! -d "$RUNNER_TEMP/sherpa-programs" ]; then
          make -C "$GITHUB_ACTION_PATH" programs
          cp -R "$GITHUB_ACTION_PATH/build/bin" "$RUNNER_TEMP/sherpa-programs"
          echo "is-new=true" >>"$GITHUB_OUTPUT"
        fi
        echo "$RUNNER_TEMP/sherpa-programs" >>"$GITHUB_PATH"

    - name: Keep Sherpa
      if: steps.install.outputs.is-new == 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/sherpa-programs
        key: ${{ steps.look.outputs.key }}

    # Ubuntu forbids the namespaces of the sandbox. This machine is thrown away after the job.
    - name: Allow the sandbox
      if: runner.environment == 'github-hosted'
      shell: bash
      run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0

    - name: Restore the corpus
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-kept/corpus
        key: ${{ inputs.name }}-corpus-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}-corpus-

    - name: Restore the baseline
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-kept/baseline
        key: ${{ inputs.name }}-baseline-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}-baseline-

    - name: Fuzz
      id: fuzz
      shell: bash
      env:
        SOURCE: ${{ inputs.path }}
        TIME: ${{ inputs.time }}
        BASE: ${{ inputs.base }}
        BASELINE: ${{ inputs.baseline }}
        FAIL_ON: ${{ inputs.fail-on }}
        ARGUMENTS: ${{ inputs.arguments }}
        KEPT: ${{ runner.temp }}/${{ inputs.name }}-kept
        UPDATE_BASELINE: ${{ github.ref == format('refs/heads/{0}', github.event.repository.default_branch) }}
      run: |
        out=$(mktemp -d "$RUNNER_TEMP/sherpa-XXXXXX")
        mapfile -t flags < <(sed 's/^\s*//; s/\s*$//; /^$/d' <<<"$ARGUMENTS")
        status=0
        "$GITHUB_ACTION_PATH/scripts/ci-job" "$KEPT" "$out" "$(realpath -- "$SOURCE")" \
          --time "$TIME" ${BASELINE:+--baseline "$BASELINE"} ${FAIL_ON:+--fail-on "$FAIL_ON"} \
          ${BASE:+--base "$BASE"} "${flags[@]}" || status=$?
        {
          echo "status=$status"
          echo "results=$out"
          if [ "$status" -le 1 ]; then
            echo "fuzzed=true"
            echo "new-baseline=$UPDATE_BASELINE"
            echo "top=$(git -C "$SOURCE" rev-parse --show-toplevel || realpath -- "$SOURCE")"
            "$GITHUB_ACTION_PATH/scripts/ci_sarif.py" "$out/findings.sarif" \
              "$(git -C "$SOURCE" rev-parse --show-prefix)" >"$out/code-scanning.sarif"
          fi
        } >>"$GITHUB_OUTPUT"
        [ ! -f "$out/run_summary.md" ] || cat "$out/run_summary.md" >>"$GITHUB_STEP_SUMMARY"

    - name: Keep the corpus
      if: steps.fuzz.outputs.fuzzed == 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-kept/corpus
        key: ${{ inputs.name }}-corpus-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Keep the baseline
      if: steps.fuzz.outputs.new-baseline == 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/${{ inputs.name }}-kept/baseline
        key: ${{ inputs.name }}-baseline-${{ github.run_id }}-${{ github.run_attempt }}

    # A repository without code scanning refuses it, which says nothing about the library.
    - name: Upload the findings
      continue-on-error: true
      if: steps.fuzz.outputs.fuzzed == 'true' && inputs.upload-sarif == 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.fuzz.outputs.results }}/code-scanning.sarif
        checkout_path: ${{ steps.fuzz.outputs.top }}
        category: ${{ inputs.name }}

    - name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.fuzz.outputs.status }}
      run: |
        case $STATUS in
          0) ;;
          1) echo "::error::Sherpa has a new finding. The job's summary names it." ;;
          *) echo "::error::Sherpa could not fuzz the library. The step Fuzz says why." ;;
        esac
        exit "$STATUS"
