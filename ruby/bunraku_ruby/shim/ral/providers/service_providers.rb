# The service providers that modules take for parents. The agent applies `provider => systemd` and the others itself.

# Runs the resource's own command for an action if it has one, and otherwise the provider's `startcmd` or the like.
Puppet::Type.type(:service).provide(:service) do
  def self.instances() [] end
  def restartcmd() nil end

  def restart
    return service_command(:restart) if resource[:restart] || restartcmd

    stop
    start
  end

  def service_command(action, must_succeed = true)
    service_execute(action, [resource[action] || send("#{action}cmd")].flatten, must_succeed)
  end

  def service_execute(action, command, must_succeed = true, squelch = false, combine = true)
    execute(command, failonfail: must_succeed, override_locale: false, squelch: squelch, combine: combine)
  rescue Puppet::ExecutionFailure => e
    raise Puppet::Error, "Could not #{action} #{resource.ref}: #{e.message}"
  end

  def ucommand(...) service_command(...) && nil end
  def texecute(...) service_execute(...) && nil end
end

# Without commands of its own, a service is a process that matches its pattern.
Puppet::Type.type(:service).provide(:base, parent: :service) do
  commands kill: 'kill'

  def statuscmd() nil end
  def stopcmd() nil end
  def startcmd() resource[:binary] || fail('A service needs a start command or a binary') end
  def start() service_command(:start) end

  def status
    running = resource[:status] || statuscmd ? service_command(:status, false).exitstatus&.zero? : getpid
    running ? :running : :stopped
  end

  def stop
    resource[:stop] || stopcmd ? service_command(:stop) : getpid&.then { |pid| kill(pid) }
  end

  private

  def getpid
    pattern = Regexp.new(resource[:pattern])
    execute(%w[ps -ef]).scrub.lines.find { |line| pattern.match?(line) }&.split&.at(1)
  end
end

Puppet::Type.type(:service).provide(:init, parent: :base) do
  def self.defpath() '/etc/init.d' end
  def initscript() @initscript ||= search(resource[:name]) end
  def paths() Array(resource[:path]).select { |folder| File.directory?(folder) } end
  def startcmd() [initscript, :start] end
  def stopcmd() [initscript, :stop] end
  def restartcmd() [initscript, :restart] if resource[:hasrestart] == :true end
  def statuscmd() [initscript, :status] if resource[:hasstatus] == :true end

  def search(name)
    scripts = [name, "#{name}.sh"].product(paths).map { |file, folder| File.join(folder, file) }
    scripts.find { |script| File.exist?(script) } or fail "There is no init script for '#{name}'"
  end
end

Puppet::Type.type(:service).provide(:systemd, parent: :base) do
  commands systemctl: 'systemctl'
  confine true: -> { File.directory?('/run/systemd/system') }

  %i[start stop restart].each { |action| define_method("#{action}cmd") { [command(:systemctl), action, '--', resource[:name]] } }
  %i[disable unmask].each { |action| define_method(action) { systemctl(action, '--', resource[:name]) } }

  def statuscmd() [command(:systemctl), 'is-active', '--', resource[:name]] end
  def cached_enabled?() { output: execute([command(:systemctl), 'is-enabled', '--', resource[:name]], failonfail: false).strip } end

  def enabled?
    state = cached_enabled?[:output]
    return :mask if state == 'masked' && resource[:enable] == :mask

    %w[enabled enabled-runtime static generated alias transient].include?(state) ? :true : :false
  end

  # A unit that cannot be enabled or disabled is as it should be.
  def enabled_insync?(current)
    (resource[:enable] != :mask && %w[static indirect].include?(cached_enabled?[:output])) || current == resource[:enable]
  end

  def enable
    unmask
    systemctl('enable', '--', resource[:name])
  end

  def mask
    disable
    systemctl('mask', '--', resource[:name])
  end

  def daemon_reload?
    systemctl('daemon-reload') if systemctl('show', '--property=NeedDaemonReload', '--', resource[:name]).include?('=yes')
  end

  def start
    unmask
    daemon_reload?
    super
  end

  def restart
    daemon_reload?
    super
  end
end
