module Bunraku
  # Compiles the site's Ruby. Compiling runs nothing, so the fork server may do it ahead for its forks.
  module Code
    # As in Puppet, the constants of a function's file do not land at the top level.
    class PluginFile; end

    @compiled = {}

    class << self
      def forget() @compiled.clear end

      def run(kind, path, text, lasting: true)
        compiled(kind, path, text, lasting: lasting) { text }.eval
      end

      # `kind` is plugin, template or file. `key` stands for the text, which the block gives if it is needed.
      # Only what is `lasting` is kept for later forks.
      def compiled(kind, path, key, lasting: false)
        @compiled.fetch([kind, path, key]) do |place|
          text = yield
          code = @compiled[place] = compile(kind, path, text)
          Channel.tell('preload', kind, path, key, text) if lasting && text.valid_encoding?
          code
        end
      end

      private

      def compile(kind, path, text)
        source, first_line = source_of(kind, text)
        Libraries.load_those_used_by(source.scrub.gsub(/^\s*#.*/, ''))
        real_path = kind == 'file' ? FileAccess.unrecorded { File.realpath(path) } : path
        RubyVM::InstructionSequence.compile(source, path, real_path, first_line)
      end

      def source_of(kind, text)
        case kind
        when 'file' then [text, 1]
        when 'plugin' then ["class Bunraku::Code::PluginFile\n#{text.partition(/^__END__\r?$/).first}\nend", 0]
        when 'template' then ["class Puppet::Parser::TemplateWrapper; lambda { #{ruby_of_template(text)}\n} end", 0]
        end
      end

      def ruby_of_template(text)
        require 'erb'
        # ERB gives bytes, and the comment that names their encoding counts only at the very start.
        ERB.new(text, trim_mode: '-').src.dup.force_encoding('UTF-8')
      end
    end
  end
end

# Ruby calls this for each file that `require` or `load` is about to run.
def (RubyVM::InstructionSequence).load_iseq(path)
  return unless Bunraku::Libraries.sites?(path)

  path = Bunraku::FileAccess.note('load', path)
  text = Bunraku::FileAccess.unrecorded { File.read(path, encoding: 'UTF-8') }
  Bunraku::Code.compiled('file', path, text, lasting: true) { text }
end
