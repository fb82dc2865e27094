#pragma once

#include "base/process.hpp"

namespace orrery {

// Runs one of our scripts that install packages, with its messages shown. Returns its exit status.
inline int run_installer(std::vector<std::string> arguments, const std::stop_token& stop) {
  return Child({.arguments = std::move(arguments),
                .environment = inherited_environment(
                    {"PATH=", "HOME=", "TMPDIR=", "XDG_", "CONDA", "MAMBA", "MICROMAMBA_", "PIP_",
                     "SSL_", "CURL_", "REQUESTS_", "HTTP_PROXY=", "HTTPS_PROXY=", "NO_PROXY=",
                     "http_proxy=", "https_proxy=", "no_proxy=", "ORRERY_TORCH_PYTHON="}),
                .shows_errors = true})
      .wait(stop);
}

}  // namespace orrery
