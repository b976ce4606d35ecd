# frozen_string_literal: true

# The part of Facter's API that modules' facts use, and the little of Puppet's that they reach for.
# Reads one JSON request on stdin, and writes [kind, name, value] lines to the descriptor in ARGV[0].

require 'json'
require 'rbconfig'
require 'timeout'

REQUEST = JSON.parse($stdin.read)
$stdin.reopen(File::NULL)

module Channel
  OUT = IO.new(Integer(ARGV[0]), 'w').tap { |io| io.sync = io.close_on_exec = true }
  LIMIT = Float(ARGV[1])

  class << self
    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    def write(kind, name = nil, value = nil)
      OUT.write("#{JSON.generate([kind, name, plain(value)])}\n")
    end

    # Runs a module's code. A failure costs a warning, and gives nil.
    def guard(what)
      return if REQUEST['broken'].include?(what)

      begin
        @since = now
        write('begin', what)
        yield
      rescue StandardError, ScriptError, SystemExit, SystemStackError => e
        write('warning', what, "#{e.message.lines.first.to_s.strip} (#{e.backtrace&.first})")
        nil
      ensure
        write('end', what)
        @since = now
      end
    end

    def watch
      @since = now
      Thread.new do
        sleep 0.05 while now - @since < LIMIT
        write('timeout')
        Process.kill('KILL', 0) # The whole group, with whatever the fact started.
      end
    end

    def plain(value)
      case value
      when Hash then value.to_h { |key, item| [plain(key.to_s), plain(item)] }
      when Array then value.map { |item| plain(item) }
      when nil, true, false, Integer then value
      when Float then value.finite? ? value : value.to_s
      else value.to_s.dup.force_encoding('UTF-8').scrub
      end
    end
  end
end

module Facter
  module Core
    module Execution
      class ExecutionFailure < StandardError; end

      module_function

      def search_paths = ENV.fetch('PATH', '').split(':')
      def absolute_path?(path) = path.start_with?('/')

      def which(program)
        candidates = absolute_path?(program) ? [program] : search_paths.map { |folder| File.join(folder, program) }
        candidates.find { |path| File.file?(path) && File.executable?(path) }
      end

      def with_env(values)
        before = ENV.to_hash
        ENV.update(values)
        yield
      ensure
        ENV.replace(before)
      end

      def exec(command) = execute(command, on_fail: nil)

      def execute(command, options = {})
        program = command[/\A\s*(?:"([^"]+)"|'([^']+)'|(\S+))/] && ($1 || $2 || $3)
        unless options[:expand] == false || which(program.to_s)
          raise ExecutionFailure, "Could not execute '#{command}': command not found"
        end

        capture(command, options[:timeout] || options[:time_limit] || options[:limit])
      rescue ExecutionFailure
        options.fetch(:on_fail, :raise) == :raise ? raise : options[:on_fail]
      end

      def capture(command, limit)
        IO.popen({ 'LC_ALL' => 'C', 'LANG' => 'C' }, ['/bin/sh', '-c', command], err: File::NULL) do |pipe|
          Timeout.timeout(limit) { pipe.read.scrub.strip }
        rescue Timeout::Error
          Process.kill('KILL', pipe.pid)
          raise ExecutionFailure, "'#{command}' took over #{limit} seconds"
        end
      end
    end
  end

  module Util
    # One way to find a fact's value.
    class Resolution
      class << self
        %i[exec which with_env search_paths absolute_path?].each do |name|
          define_method(name) { |*arguments, &block| Core::Execution.public_send(name, *arguments, &block) }
        end
      end

      attr_accessor :name, :timeout
      attr_writer :weight

      def initialize(options)
        @name, @weight, @timeout = options.values_at(:name, :weight, :timeout)
        @code = -> { options[:value] }
        @confines = []
        @chunks = {}
      end

      def weight = @weight || @confines.size
      def has_weight(weight) = @weight = weight
      def setcode(command = nil, &block) = @code = block || -> { Core::Execution.exec(command)&.then { |text| text unless text.empty? } }
      def chunk(name, options = {}, &block) = @chunks[name] = [Array(options[:require]), block]
      def aggregate(&block) = @aggregate = block
      def on_flush = nil
      def suitable? = @confines.all?(&:call)

      def confine(wanted = nil, &block)
        return @confines << block if wanted.nil?
        return @confines << -> { Facter.value(wanted)&.then { |value| block.call(fold(value)) } } if block

        wanted.each do |fact, values|
          @confines << lambda {
            value = fold(Facter.value(fact))
            [values].flatten.any? { |each| fold(each) === value }
          }
        end
      end

      def value
        Timeout.timeout(@timeout) do
          next @code.call if @chunks.empty?

          parts = Hash.new { |done, name| done[name] = @chunks.fetch(name).then { |needs, code| code.call(*done.values_at(*needs)) } }
          parts.values_at(*@chunks.keys)
          @aggregate ? @aggregate.call(parts) : parts.values.compact.reduce { |left, right| merge(left, right) }
        end
      end

      private

      def fold(value) = value.is_a?(String) || value.is_a?(Symbol) ? value.to_s.downcase : value

      def merge(left, right)
        return left + right if left.is_a?(Array) && right.is_a?(Array)
        raise ArgumentError, 'two chunks give a value for the same key' unless left.is_a?(Hash) && right.is_a?(Hash)

        left.merge(right) { |_, ours, theirs| merge(ours, theirs) }
      end
    end

    class Fact
      attr_reader :name

      def initialize(name)
        @name = name
        @resolutions = []
      end

      def add(options = {}, &block)
        resolution = @resolutions.find { |each| options[:name] && each.name == options[:name] }
        @resolutions << (resolution = Resolution.new(options)) unless resolution
        resolution.instance_eval(&block) if block
        flush
        self
      end

      def define_resolution(name, options = {}, &block) = add(options.merge(name: name), &block)
      def flush = @resolved = false

      def value
        return REQUEST['fixed'][name] if REQUEST['fixed'].key?(name)
        return @value if @resolved

        # A fact that asks for itself gets the built-in value.
        @resolved = true
        @value = REQUEST['core'][name]
        @resolutions.each_with_index.sort_by { |each, index| [-each.weight, index] }.each do |resolution, _|
          break if resolution.weight <= 0 && !@value.nil?

          found = Channel.guard("The fact #{name}") { resolution.value if resolution.suitable? }
          next if found.nil?

          Channel.write('fact', name, @value = found)
          break
        end
        @value
      end
    end
  end

  FACTS = Hash.new { |facts, name| facts[name] = Util::Fact.new(name) }

  class << self
    def add(name, options = {}, &block) = FACTS[name.to_s.downcase].add(options, &block)
    def define_fact(name, _options = {}, &block) = FACTS[name.to_s.downcase].tap { |fact| fact.instance_eval(&block) if block }
    def list = FACTS.keys | REQUEST['core'].keys | REQUEST['fixed'].keys
    def fact(name) = (FACTS[name.to_s.downcase] if list.include?(name.to_s.downcase))
    alias [] fact
    def to_hash = list.to_h { |name| [name, value(name)] }.compact
    def version = REQUEST['core']['facterversion']
    def loadfacts = nil
    def debugging? = false
    def log_exception(error, message = nil) = warn(message || error.message)

    def value(query)
      return fact(query).value if fact(query)

      top, *path = query.to_s.split('.')
      path.reduce(fact(top)&.value) do |inner, key|
        inner.is_a?(Array) ? inner[key.to_i] : (inner.fetch(key) { inner[key.to_sym] } if inner.is_a?(Hash))
      end
    end

    %i[debug debugonce info].each { |name| define_method(name) { |text| Channel.write('debug', 'Facter', text) && nil } }
    %i[warn warnonce].each { |name| define_method(name) { |text| Channel.write('warning', 'Facter', text) && nil } }
  end
end

module Puppet
  class Error < RuntimeError; end
  class ExecutionFailure < Error; end

  class << self
    def settings = self
    def [](name) = REQUEST['puppet'][name.to_s]
    alias value []
    def version = REQUEST['core']['puppetversion']
    def debug(text) = Facter.debug(text)
    def warning(text) = Facter.warn(text)
  end

  # stdlib's facts make an empty package and service, to learn which provider each would get.
  module Type
    Default = Struct.new(:provider) do
      def new(*) = self
      alias_method :newpackage, :new
      alias_method :newservice, :new
    end

    def self.type(name) = Default.new(Puppet["#{name}_provider"])
  end

  module Util
    def self.which(program) = Facter::Core::Execution.which(program)

    module Platform
      def self.windows? = false
    end

    module Package
      def self.versioncmp(left, right)
        ours, theirs = [left, right].map { |version| version.scan(/[-.]|\d+|[^-.\d]+/) }
        one, other = ours.zip(theirs).find { |a, b| b && a != b }
        return left <=> right unless one

        separators = [one, other].map { |part| %w[- .].index(part) || 2 }
        return separators[0] <=> separators[1] if separators.min < 2

        [one, other].all?(/\A[1-9]\d*\z/) ? one.to_i <=> other.to_i : one.upcase <=> other.upcase
      end
    end
  end
end

# The real gems are never loaded, even where they are installed. A module's own files below these names are.
module Kernel
  alias require_without_facter require

  def require(name)
    own = REQUEST['libraries'].any? { |library| File.file?("#{library}/#{name.to_s.delete_suffix('.rb')}.rb") }
    own || !name.to_s.match?(%r{\A(facter|puppet)(/|\z)}) ? require_without_facter(name) : false
  end
end

$LOAD_PATH.unshift(*REQUEST['libraries'])
ruby = { 'platform' => RUBY_PLATFORM, 'sitedir' => RbConfig::CONFIG['sitelibdir'], 'version' => RUBY_VERSION }
Channel.write('fact', 'ruby', REQUEST['core']['ruby'] = ruby)
ruby.each { |name, value| REQUEST['core']["ruby#{name}"] = value }

Channel.watch
REQUEST['files'].each { |file| Channel.guard("The file #{file}") { require file } }
Facter::FACTS.keys.each { |name| Facter.value(name) }
Channel.write('done')
exit!(0)
