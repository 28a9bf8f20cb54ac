OPTIONAL MATCH (format:KgFormat)
RETURN coalesce(max(format.version), 0) AS format
