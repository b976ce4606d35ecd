require 'timeout'

module Puppet
  # The parent of exec providers. `run` gives the output, and something with an `exitstatus`.
  class Provider::Exec < Provider
    NOT_FOUND = 127

    def environment
      variables = resource[:path] ? { 'PATH' => resource[:path].join(':') } : {}
      variables.merge(Array(resource[:environment]).to_h { |setting| setting.split('=', 2) })
    end

    def run(command, _check = false)
      checkexe(command)
      options = {
        failonfail: false, combine: true, override_locale: false, custom_environment: environment,
        cwd: resource[:cwd], uid: resource[:user], gid: resource[:group], sensitive: resource.parameter(:command).sensitive
      }
      output = Timeout.timeout(resource[:timeout]) { execute(command, options) }
      raise ArgumentError, output if output.exitstatus == NOT_FOUND

      [output, output]
    end

    def extractexe(command)
      command.is_a?(Array) ? command.first : command.match(/\A(?:"([^"]+)"|'([^']+)'|([^ ]*))/).captures.compact.first
    end

    def validatecmd(command)
      program = extractexe(command)
      fail "'#{program}' needs its whole path, or the attribute path" unless absolute_path?(program) || resource[:path]
    end
  end
end
