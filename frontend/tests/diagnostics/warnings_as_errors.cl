// options: -Werror
#warning this stops the build           //~ error: this stops the build
