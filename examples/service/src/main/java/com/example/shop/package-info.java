/**
 * This service sums a shop's orders by the customer's region. Start at {@link
 * com.example.shop.SalesPipeline}.
 */
package com.example.shop;
