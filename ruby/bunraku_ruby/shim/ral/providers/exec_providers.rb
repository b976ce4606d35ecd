# The exec providers that modules take for parents. The agent applies `provider => shell` and `posix` itself.

Puppet::Type.type(:exec).provide(:posix, parent: Puppet::Provider::Exec) do
  has_feature :umask

  def checkexe(command)
    program = extractexe(command)
    found = withenv('PATH' => Array(resource[:path]).join(':')) { which(program) }
    raise ArgumentError, "Could not find command '#{program}'" unless found
  end

  def run(command, check = false)
    withumask(resource[:umask] || File.umask) { super(command, check) }
  end
end

Puppet::Type.type(:exec).provide(:shell, parent: :posix) do
  def run(command, check = false) super(['/bin/sh', '-c', command], check) end
  def validatecmd(_command) true end
end
