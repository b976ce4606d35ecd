# The odds and ends of Puppet that only code on a node uses.
module Puppet
  # Raised where a second definition would take the place of a first.
  class ConstantAlreadyDefined < Error; end

  # The run itself.
  class Application
    extend Bunraku::Incomplete

    # The resources that have not had their turn are skipped. A reboot asks for this.
    def self.stop!
      @stopped = true
      Bunraku::Channel.ask('stop')
    end

    def self.stop_requested?() @stopped || false end
  end

  # Reads the spellings of a boolean.
  module Coercion
    SPELLINGS = { 'true' => true, 'false' => false, 'yes' => true, 'no' => false }.freeze

    def self.boolean_values() SPELLINGS.keys end
    def self.boolean(value) SPELLINGS.fetch(value.to_s.downcase) { raise 'expected a boolean value' } end
  end

  module Pops
    module Evaluator
      extend Bunraku::Incomplete

      # An attribute's Deferred value, until its resource's turn.
      class DeferredValue
        def initialize(&resolver) @resolver = resolver end
        def resolve() @resolver.call end
        def to_s() 'a deferred value' end
        alias inspect to_s
      end
    end
  end

  module Util
    module_function

    def path_to_uri(path)
      require 'uri'
      URI::Generic.build(scheme: 'file', path: uri_encode(path))
    end

    def thinmark
      start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
      yield
      Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
    end

    # Runs the block in a child process with these streams, and gives that process's id.
    def safe_posix_fork(input = $stdin, output = $stdout, errors = $stderr)
      fork do
        { STDIN => input, STDOUT => output, STDERR => errors }.each { |stream, target| stream.reopen(target) }
        yield if block_given?
      end
    end

    # Compares two files.
    module Diff
      module_function

      def diff(old, new) Bunraku::Channel.ask('diff', old.to_s, new.to_s) end
    end

    module CharacterEncoding
      module_function

      def convert_to_utf_8(text)
        text.encoding == Encoding::BINARY ? override_encoding_to_utf_8(text) : text.encode('UTF-8')
      rescue EncodingError
        text
      end

      def override_encoding_to_utf_8(text)
        relabelled = text.dup.force_encoding('UTF-8')
        relabelled.valid_encoding? ? relabelled : text
      end
    end

    # This agent manages only its own host.
    class NetworkDevice
      extend Bunraku::Incomplete

      def self.current() nil end
    end

    class Feature
      # Asking again finds a library that this run has installed.
      private def loadable?(library)
        Gem.clear_paths if defined?(Gem)
        require library
        true
      end
    end
  end
end
