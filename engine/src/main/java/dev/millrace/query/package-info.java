/** This package has the answer to a query on keyed state, as plain data. It uses only Beam. */
package dev.millrace.query;
