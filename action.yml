name: lanecl
description: Installs lanecl, an OpenCL device for the CPU, and shows the bugs in a program's kernels as annotations

inputs:
  command:
    description: A program and its arguments, to run under `lanecl check`. Without one, lanecl is only installed
    default: ""
  options:
    description: Options of `lanecl check`, such as `--profile nvidia --strict`
    default: ""
  version:
    description: The tag of the release. By default, the latest
    default: ""
  archive:
    description: The path of a release's archive, to install in place of a download
    default: ""
  token:
    description: The token for the download
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/packaging/action/install"
      env:
        ARCHIVE: ${{ inputs.archive }}
        VERSION: ${{ inputs.version }}
        REPOSITORY: ${{ github.action_repository || github.repository }}
        GH_TOKEN: ${{ inputs.token }}
    # No shell comes between lanecl and the program, since those of macOS would drop the variables that lead to the device.
    - if: inputs.command != ''
      shell: bash
      run: eval "lanecl check --annotate $OPTIONS -- $COMMAND"
      env:
        COMMAND: ${{ inputs.command }}
        OPTIONS: ${{ inputs.options }}
