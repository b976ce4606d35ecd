require_relative '../puppet/reports'

module Bunraku
  # Runs a report processor.
  module Reporting
    def self.process(name, path, text, json)
      Code.run('file', path, text)
      processor = Puppet::Reports.report(name) or raise Puppet::Error, "It registers no report named #{name}"
      data = JSON.parse(json, max_nesting: false, allow_nan: true)
      Puppet::Transaction::Report.from_data_hash(data).extend(processor).process
      nil
    end
  end
end
