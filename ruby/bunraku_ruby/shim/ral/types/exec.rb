require 'timeout'

# `exec`, for modules' providers of it.
Puppet::Type.newtype(:exec) do
  @isomorphic = false
  feature :umask

  newparam(:command, namevar: true)
  %i[cwd user group refresh].each { |name| newparam(name) }
  newparam(:path) { munge { |given| [given].flatten.flat_map { |each| each.split(':') } } }
  newparam(:umask) { munge { |given| given.to_s.match?(/\A0?[0-7]{1,4}\z/) ? given.to_s.to_i(8) : fail('A umask is octal') } }
  newparam(:refreshonly) { newvalues :true, :false }
  %i[creates onlyif unless].each { |name| newparam(name) { munge { |given| given.is_a?(Array) ? given : [given] } } }

  newparam(:environment) do
    validate { |given| fail 'Each must be NAME=value' unless Array(given).all?(/\A\w+=/) }
  end

  newparam(:logoutput) do
    newvalues :true, :false, :on_failure
    defaultto :on_failure
  end

  { timeout: 300, try_sleep: 0 }.each do |name, seconds|
    newparam(name) do
      munge { |given| [Float(Array(given).first), 0].max }
      defaultto seconds
    end
  end

  newparam(:tries) do
    munge { |given| Integer(given).positive? ? Integer(given) : fail('There must be at least one try') }
    defaultto 1
  end

  # Being out of sync is what runs the command.
  newproperty(:returns, array_matching: :all) do
    munge(&:to_s)
    defaultto '0'

    def retrieve() resource.check_all_attributes ? :notrun : should end
    def change_to_s(*) 'executed successfully' end

    def sync
      output, status = attempts
      succeeded = should.include?(status.exitstatus.to_s)
      show(output) if resource[:logoutput] == :true || (resource[:logoutput] == :on_failure && !succeeded)
      shown = resource.parameter(:command).sensitive ? '[command redacted]' : "'#{resource[:command]}'"
      fail "#{shown} returned #{status.exitstatus} instead of one of [#{should.join(',')}]" unless succeeded
    end

    private

    def attempts
      resource[:tries].downto(1) do |left|
        outcome = provider.run(resource[:command])
        return outcome if left == 1 || should.include?(outcome.last.exitstatus.to_s)

        sleep resource[:try_sleep]
      end
    rescue Timeout::Error
      fail 'Command exceeded timeout'
    end

    def show(output)
      resource.parameter(:command).sensitive ? log('[output redacted]') : output.to_s.scrub.each_line(chomp: true) { |line| log(line) }
    end
  end

  validate do
    [self[:command], self[:refresh], *self[:onlyif], *self[:unless]].compact.each { |command| provider&.validatecmd(command) }
  end

  def current_username() Etc.getpwuid(Process.uid).name end

  # Whether its guards let it run.
  def check_all_attributes(refreshing = false)
    return false if self[:refreshonly] == :true && !refreshing
    return false if self[:creates]&.any? { |path| File.exist?(path) }

    Array(self[:unless]).none? { |guard| succeeds?(guard) } && Array(self[:onlyif]).all? { |guard| succeeds?(guard) }
  end

  def refresh
    return unless check_all_attributes(true)

    self[:refresh] ? provider.run(self[:refresh]) : property(:returns).sync
  end

  private

  def succeeds?(guard) provider.run(guard, true).last.exitstatus&.zero? end
end
