-- Copies the flights from their two files into a topic, and ends. Run it from the top of the checkout.

CREATE EXTERNAL TABLE files (
  departure VARCHAR, origin VARCHAR, destination VARCHAR, distance VARCHAR, delay VARCHAR)
TYPE text
LOCATION 'examples/data/flights/flights-*.csv';

CREATE EXTERNAL TABLE flights (departure TIMESTAMP, origin VARCHAR, delay INTEGER)
TYPE kafka
LOCATION '/flights'
TBLPROPERTIES '{"format": "json"}';

INSERT INTO flights
SELECT CAST(REPLACE(REPLACE(departure, 'T', ' '), 'Z', '') AS TIMESTAMP), origin, CAST(delay AS INTEGER)
FROM files
WHERE departure <> 'departure';  -- A file's first line is its header.
