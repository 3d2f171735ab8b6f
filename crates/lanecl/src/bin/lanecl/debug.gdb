# What `lanecl debug` tells gdb first. It has set $lanecl_checks, and defined lanecl-arguments.

# Kernels are compiled while the program runs.
set breakpoint pending on
set print thread-events off

define break-item
  if $argc == 2
    break $arg0 if work_item.global_id[0] == $arg1
  end
  if $argc == 3
    break $arg0 if work_item.global_id[0] == $arg1 && work_item.global_id[1] == $arg2
  end
  if $argc == 4
    break $arg0 if work_item.global_id[0] == $arg1 && work_item.global_id[1] == $arg2 && work_item.global_id[2] == $arg3
  end
  if $argc < 2 || $argc > 4
    help break-item
  end
end
document break-item
Usage: break-item LOCATION X [Y [Z]]
Stop at a kernel or at FILE:LINE, only in the work-item with this global id.
end

# Prints the report, and selects the innermost frame that is in one of the ranges of the kernel's own code.
define lanecl-show-finding
  set language c
  lanecl-arguments
  printf "\n%s\n", (char *) $lanecl_report
  set $lanecl_is_there = 0
  while $lanecl_count > 0 && !$lanecl_is_there
    up-silently
    set $lanecl_index = 0
    while $lanecl_index < $lanecl_count
      set $lanecl_range = (unsigned long *) ($lanecl_ranges + 16 * $lanecl_index)
      if *$lanecl_range <= (unsigned long) $pc && (unsigned long) $pc < *($lanecl_range + 1)
        set $lanecl_is_there = 1
      end
      set $lanecl_index = $lanecl_index + 1
    end
  end
  set language auto
  frame
end

if $lanecl_checks
  break lanecl_finding
  commands
    silent
    lanecl-show-finding
  end
end
