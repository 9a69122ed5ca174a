name: lint-thinking
description: Annotates Python code that breaks Claude's thinking blocks.
inputs:
  paths:
    description: Files and folders, split by spaces. Quote a name that holds a space.
    default: "."
  args:
    description: More flags for the command, split and quoted in the same way.
    default: ""
  since:
    description: Report only what changed since the merge base with this git ref.
    default: ""
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""
  working-directory:
    description: The folder to run in.
    default: "."
  python:
    description: The Python to install into a private environment with, 3.10 or later.
    default: python3
runs:
  using: composite
  steps:
    - name: Install lint-thinking
      shell: bash
      env:
        INPUT_PYTHON: ${{ inputs.python }}
      # With -I, no module can come from the checked repository.
      run: |
        environment="$RUNNER_TEMP/lint-thinking"
        "$INPUT_PYTHON" -I -m venv "$environment"
        scripts="$environment/bin"
        [ -d "$scripts" ] || scripts="$environment/Scripts"
        "$scripts/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "LINT_THINKING_COMMAND=$scripts/lint-thinking" >> "$GITHUB_ENV"
    - name: Run lint-thinking
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      # xargs honours quotes and expands nothing.
      run: |
        words="$RUNNER_TEMP/lint-thinking-words"
        printf '%s\n' "$INPUT_ARGS" -- "$INPUT_PATHS" | xargs printf '%s\0' > "$words"
        arguments=()
        [ -z "$INPUT_SINCE" ] || arguments+=("--since=$INPUT_SINCE")
        while IFS= read -r -d '' word; do arguments+=("$word"); done < "$words"
        if [ -n "$INPUT_SARIF_FILE" ]; then
          "$LINT_THINKING_COMMAND" --format=sarif "--output-file=$INPUT_SARIF_FILE" \
            --exit-zero "${arguments[@]}"
        fi
        "$LINT_THINKING_COMMAND" --format=github "${arguments[@]}"
