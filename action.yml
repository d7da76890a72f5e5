name: gate verify
description: Believe no stamp, and run every passing feature's checks again. Check out with fetch-depth 0 first.
branding: {icon: check-circle, color: green}

inputs:
  accept:
    description: Digests of lowered bars that a maintainer accepts. Feed it from a repository variable.
    default: ""
  token:
    description: Reads the reviews, and needs `pull-requests` to be readable. With none, no review accepts a change.
    default: ${{ github.token }}
  complete:
    description: If "true", fail unless each feature that the branch started is proven.
    default: "false"
  base:
    description: The commit that guards compare with. By default, the one that the event names.
    default: ""
  jobs:
    description: How many features to run at once.
    default: "1"
  junit:
    description: A file to write JUnit XML to.
    default: ""
  working-directory:
    description: The project's folder.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        # The checks keep the Python that the workflow chose.
        update-environment: false
    - name: Install the gate from this action's own source
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/gate-action"
        "$RUNNER_TEMP/gate-action/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        mkdir -p "$RUNNER_TEMP/gate-action/path"
        ln -sf ../bin/gate "$RUNNER_TEMP/gate-action/path/gate"
        echo "$RUNNER_TEMP/gate-action/path" >> "$GITHUB_PATH"
    - name: gate verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_TOKEN: ${{ inputs.token }}
        GATE_ACTION_COMPLETE: ${{ inputs.complete == 'true' && 'yes' || '' }}
        GATE_ACTION_ACCEPT: ${{ inputs.accept }}
        GATE_ACTION_BASE: ${{ inputs.base }}
        GATE_ACTION_JOBS: ${{ inputs.jobs }}
        GATE_ACTION_JUNIT: ${{ inputs.junit }}
      run: |
        gate verify --strict --accept "$GATE_ACTION_ACCEPT" --jobs "$GATE_ACTION_JOBS" ${GATE_ACTION_COMPLETE:+--complete} \
          ${GATE_ACTION_BASE:+--base "$GATE_ACTION_BASE"} ${GATE_ACTION_JUNIT:+--junit "$GATE_ACTION_JUNIT"}
