"""Reports, scripts and spreadsheets."""
